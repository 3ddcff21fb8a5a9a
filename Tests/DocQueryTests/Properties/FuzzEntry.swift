@testable import DocBase

#if FUZZING
    @testable import DocCore

    private let target = Environment["FUZZ_TARGET"] ?? ""

    /// libFuzzer's way in. The first byte steers what has choices, and 0xFF parts two texts.
    @_cdecl("LLVMFuzzerTestOneInput")
    func fuzz(_ start: UnsafePointer<UInt8>, _ count: Int) -> CInt {
        let input = Array(UnsafeBufferPointer(start: start, count: count))
        let (choice, text) = (input.first ?? 0, Array(input.dropFirst()))
        do {
            switch target {
            case "scanner":
                try ScannerProperties.agreesWithPlainParser(text)
                try ScannerProperties.vectorsAgreeWithBytes(text)
                try ScannerProperties.windowsDoNotMatter(
                    text, size: Int(choice >> 2) + 1, isLines: choice & 1 == 1, isStrict: choice & 2 == 2)
            case "splicer":
                let old = Array(text.prefix { $0 != 0xFF })
                let new = Array(text.dropFirst(old.count + 1))
                try SpliceProperties.rewriteGivesTheValue(old, new)
                try SpliceProperties.tableEditsKeepTheRest(
                    old, deleting: choice >> 1, appending: new, isLines: choice & 1 == 1)
            case "csv":
                let old = Array(text.prefix { $0 != 0xFF })
                try FormatProperties.cellsAgreeWithPlainParser(old, windowSize: Int(choice) + 1)
                try FormatProperties.blocksDoNotMatter(
                    old, as: choice & 1 == 1 ? "tsv" : "csv", size: Int(choice >> 2) + 1)
                try FormatProperties.editedRowsReadBack(
                    old, choice: Int(choice), setting: Array(text.dropFirst(old.count + 1)))
            case "json5":
                let old = Array(text.prefix { $0 != 0xFF })
                try FormatProperties.json5EditsReadBack(old, Array(text.dropFirst(old.count + 1)))
            case "configs":
                let old = Array(text.dropFirst().prefix { $0 != 0xFF })
                try ConfigProperties.editsReadBack(
                    old, as: ConfigProperties.endings[Int(choice & 3)],
                    choice: Int(choice >> 2) * 256 + Int(text.first ?? 0),
                    setting: Array(text.dropFirst(old.count + 2)))
            case "parser": try StatementProperties.parsesOrExplains(input)
            case "evaluator": try StatementProperties.runsOrExplains(input, in: Environment["FUZZ_STORE"] ?? "")
            case "planted":
                // An overread inside the library: this step trusts that its string is closed.
                let bytes = Bytes(input)
                var sawEscape = false
                if input.starts(with: "\"a".utf8) { _ = CheckedText.skipString(bytes.start, sawEscape: &sawEscape) }
                withExtendedLifetime(bytes) {}
            default: fatalError("FUZZ_TARGET names no target")
            }
        } catch { fatalError("\(error)") }
        return 0
    }
#endif
