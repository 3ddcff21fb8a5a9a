import Testing

struct ScannerTests {
    @Test func agreesWithAnIndependentParser() throws {
        for seed in 0..<1500 {
            var maker = TextGenerator(seed: seed)
            let text = maker.list(count: 3)
            #expect(PlainParser.parse(Array(text.utf8)) != nil, "seed \(seed) must make valid text")
            for bytes in [Array(text.utf8), maker.damaged(text), maker.damaged(text)] {
                try ScannerProperties.agreesWithPlainParser(bytes)
            }
        }
    }

    @Test func vectorsAgreeWithBytes() throws {
        for seed in 0..<500 {
            var maker = TextGenerator(seed: seed)
            try ScannerProperties.vectorsAgreeWithBytes(
                maker.damaged(String(repeating: "aé日😀", count: 9) + "   1234567890123"))
        }
    }

    @Test(arguments: [false, true])
    func windowsAndThreadsDoNotMatter(isLines: Bool) throws {
        for seed in 0..<250 {
            var maker = TextGenerator(seed: seed)
            let text = isLines ? maker.lines(count: 12) : maker.list(count: 12)
            for bytes in [Array(text.utf8), maker.damaged(text)] {
                try ScannerProperties.windowsDoNotMatter(bytes, size: 1 + seed % 90, isLines: isLines)
            }
        }
    }

    @Test func aCommentThatAWindowCutsStaysAComment() throws {
        let text = #"[{"a"://1,"id":2,"b":"# + "\n3}]"
        for size in 1...20 { try ScannerProperties.windowsDoNotMatter(Array(text.utf8), size: size, isLines: false) }
    }

    @Test func textThatLooksLikeABoundaryIsNone() throws {
        let decoy = #"{"id":1,"a":[{"id":2},{"id":3},{"id":4}],"b":"},{},{},{"}"#
        let text = "[" + Array(repeating: decoy, count: 20).joined(separator: ",") + "]"
        for size in 1...80 { try ScannerProperties.windowsDoNotMatter(Array(text.utf8), size: size, isLines: false) }
    }
}
