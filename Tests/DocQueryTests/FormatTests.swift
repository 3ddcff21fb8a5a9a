import Testing

@testable import DocCore
@testable import DocFiles

struct FormatTests {
    @Test func theCellScannerAgreesWithAPlainParser() throws {
        for seed in 0..<1500 {
            var maker = TextGenerator(seed: seed)
            let text = maker.table(rows: seed % 12)
            try FormatProperties.cellsAgreeWithPlainParser(
                seed % 3 == 0 ? maker.damaged(text) : Array(text.utf8), windowSize: 1 + maker.number(below: 200))
        }
    }

    @Test func blocksOfCSVDoNotMatter() throws {
        for seed in 0..<300 {
            var maker = TextGenerator(seed: seed)
            let text = maker.table(rows: seed % 40)
            try FormatProperties.blocksDoNotMatter(
                seed % 3 == 0 ? maker.damaged(text) : Array(text.utf8), as: "csv", size: 1 + maker.number(below: 60))
        }
    }

    @Test(arguments: Compression.allCases)
    func blocksOfAnArchiveDoNotMatter(compression: Compression) throws {
        for seed in 0..<200 {
            var maker = TextGenerator(seed: seed)
            let text = maker.lines(count: seed % 30)
            let archive = try compression.compress(MemoryContent(Bytes(text)), monitor: Monitor())
            try FormatProperties.blocksDoNotMatter(
                Array(archive.bytes(0..<archive.count)), as: "jsonl." + compression.rawValue,
                size: 1 + maker.number(below: 200))
        }
    }

    @Test(arguments: [
        ("toml", "# a\nn = 0x1F # b\nv.w = [1.5, {a = 'b'}]\n[[t]]\ns = 1\n[[t]]\n"),
        ("yaml", "# a\na:\n  - 1 # b\n  - {b: c}\ne: |\n  f\n"), ("md", "---\na: [b]\n---\nText\n"),
        ("plist", "<plist><dict><key>a</key><array><real>1</real><!-- b --></array></dict></plist>"),
    ])
    func editedConfigsReadBack(ending: String, text: String) throws {
        let made = try (0..<300).count { seed in
            var maker = TextGenerator(seed: seed)
            return try ConfigProperties.editsReadBack(
                Array(text.utf8), as: ending, choice: seed, setting: Array(maker.value(depth: 1).utf8))
        }
        #expect(made > 100)
    }

    @Test func editedRowsReadBack() throws {
        for seed in 0..<600 {
            var maker = TextGenerator(seed: seed)
            try FormatProperties.editedRowsReadBack(
                Array(maker.table(rows: 1 + seed % 6).utf8), choice: maker.number(below: 1000),
                setting: Array(maker.cell().utf8))
        }
    }

    @Test func editedJSON5ReadsBack() throws {
        for seed in 0..<600 {
            var maker = TextGenerator(seed: seed)
            var text = maker.value()
            if seed % 2 == 0 {
                for (json, other) in [
                    ("\"id\"", "id"), ("\"a\"", "'a'"), ("\"é\"", "é"), ("99999999", "+0x5F5E0FF"), ("1.0", "1."),
                ] {
                    text = text.substituting(json, with: other)
                }
            }
            try FormatProperties.json5EditsReadBack(Array(text.utf8), Array(maker.value(depth: 2).utf8))
        }
    }
}
