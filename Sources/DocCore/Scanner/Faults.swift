import CDocScan
import DocBase

extension JSONText {
    /// An error with the line, column and surroundings of an offset.
    package func diagnostic(_ message: String, at offset: Int, hint: String? = nil) -> Diagnostic {
        let (line, column) = position(of: offset)
        let reach = Excerpt.reach * 4 + 4
        let before = slice(offset - reach, offset).split(omittingEmptySubsequences: false, whereSeparator: \.isLineEnd)
            .last
        let after = slice(offset, offset + reach).prefix { $0 != .lineFeed && $0 != .carriageReturn }
        var diagnostic = Diagnostic(message, hint: hint, cause: .malformedData)
        diagnostic.excerpt = Excerpt(
            name: name, line: line, column: column,
            before: String(decoding: before ?? [], as: UTF8.self).substituting("\u{FEFF}", with: ""),
            after: String(decoding: after, as: UTF8.self))
        return diagnostic
    }

    /// Says in plain words why the scanner stopped.
    func describeFault(expected: Scanner.Expectation, at offset: Int, opener: Int?) -> Diagnostic {
        if let (message, hint) = foreignFormat(faultAt: offset) {
            var diagnostic = diagnostic(message, at: 0, hint: hint)
            if slice(0, 200).contains(where: { $0 < .tab }) { diagnostic.excerpt?.after = "" }
            return diagnostic
        }
        let rest = Bytes(slice(offset, offset + 40))
        let open = opener.map { describeOpener(at: $0) }
        if isCutOff(rest, expected: expected) {
            return diagnostic(
                "the file is cut off: " + (open.map { "\($0) is never closed" } ?? "it ends inside a value"),
                at: endOfLastLine(), hint: opener.flatMap { missingCloser(for: $0) })
        }
        let (message, hint) =
            encodingFault(rest) ?? stringFault(expected, rest, open: open) ?? habit(expected, rest)
            ?? grammarFault(expected, rest, at: offset, opener: opener)
        return diagnostic(message, at: offset, hint: hint)
    }

    private typealias Cause = (message: String, hint: String?)

    private func slice(_ start: Int, _ end: Int) -> [UInt8] {
        let range = (max(0, start)..<max(0, end)).clamped(to: 0..<content.count)
        return (try? content.bytes(range)).map { Array($0) } ?? []
    }

    package func position(of offset: Int) -> (line: Int, column: Int) {
        var (line, column) = (1 + linesBefore, 1)
        let start = slice(0, 3) == [0xEF, 0xBB, 0xBF] ? min(3, offset) : 0
        let head = slice(0, 64 << 10)
        let lineEnd: UInt8 = head.contains(.lineFeed) || !head.contains(.carriageReturn) ? .lineFeed : .carriageReturn
        try? content.forEachBlock(in: start..<offset) { block in
            let lastBreak = block.lastIndex(of: lineEnd)
            line += lineEnd == .lineFeed ? block.lineFeedCount : block.count { $0 == lineEnd }
            column =
                (lastBreak == nil ? column : 1) + block[(lastBreak.map { $0 + 1 } ?? 0)...].count { !$0.isContinuation }
        }
        return (line, column)
    }

    /// Whether one of its first lines, other than the very first, starts an object.
    var startsLikeLog: Bool { Bytes(slice(0, 8 << 10)).firstOffset(of: Bytes("\n{\"")) != nil }

    private func endOfLastLine() -> Int {
        content.count - slice(content.count - 200, content.count).reversed().prefix { $0.isWhitespace }.count
    }

    private func describeOpener(at offset: Int) -> String {
        let (line, column) = position(of: offset)
        let byte = slice(offset, offset + 1).first ?? 0
        let what = byte == .quote ? "string" : byte == .slash ? "comment" : "`\(Unicode.Scalar(byte))`"
        return "the \(what) opened at line \(line), column \(column)"
    }

    private func missingCloser(for opener: Int) -> String? {
        guard let byte = slice(opener, opener + 1).first, byte.isOpener else { return nil }
        return "if nothing else is missing, add the closing `\(Unicode.Scalar(byte.closer))`"
    }

    private func isCutOff(_ rest: Bytes, expected: Scanner.Expectation) -> Bool {
        guard let first = rest.first else { return true }
        switch expected {
        case .value: return ["true", "false", "null"].contains { $0.utf8.starts(with: rest) }
        case .escape: return rest.count < 6 && !rest.contains(.quote)
        case .stringEnd:
            return rest.allSatisfy(\.isWhitespace)
                || (first >= 0xC2 && rest.count < 4 && rest.allSatisfy { $0 >= 0x80 })
        default: return false
        }
    }

    private static let signatures: [(start: [UInt8], name: String, hint: String?)] = [
        (
            [0x1F, 0x8B], "gzip-compressed",
            "end its name with .gz, or say what is in it: `format json.gz`, or --input-format json.gz"
        ),
        (
            [0x28, 0xB5, 0x2F, 0xFD], "zstd-compressed",
            "end its name with .zst, or say what is in it: `format json.zst`, or --input-format json.zst"
        ),
        (
            [0x50, 0x4B, 0x03, 0x04], "a compressed zip archive",
            "unpack it first; if it is a spreadsheet, save it as CSV"
        ),
        (Array("PAR1".utf8), "a Parquet file", "convert it to JSON Lines or CSV first, as DuckDB's COPY does"),
        ([0xD0, 0xCF, 0x11, 0xE0], "an Excel spreadsheet or another Office document", "save it as CSV"),
        (Array("BZh".utf8), "bzip2-compressed", "unpack it first"),
        ([0xFD, 0x37, 0x7A, 0x58, 0x5A], "xz-compressed", "unpack it first"),
        (Array("SQLite format".utf8), "a binary SQLite database", nil),
        (Array("bplist".utf8), "a binary property list", "load it with `format plist`"),
        (Array("%PDF".utf8), "a binary PDF document", nil),
        ([0x89, 0x50, 0x4E, 0x47], "a binary PNG image", nil), ([0xFF, 0xD8, 0xFF], "a binary JPEG image", nil),
    ]

    /// Recognises a file that is of another kind than the `wanted` one.
    package func foreignKind(wanted: String) -> (message: String, hint: String?)? {
        let head = slice(0, 200)
        if head.starts(with: Array("PK".utf8)), ["xlsx", "xlsm", "ods", "numbers"].contains(Paths.suffix(of: name)) {
            return ("the file is a spreadsheet (.\(Paths.suffix(of: name))), not \(wanted)", "save it as CSV")
        }
        if let format = Self.signatures.first(where: { head.starts(with: $0.start) }) {
            return ("the file is \(format.name), not \(wanted)", format.hint)
        }
        let text = String(decoding: head, as: UTF8.self).substituting("\u{FEFF}", with: "").trimmed.lowercased()
        if text.hasPrefix("<?xml") {
            return ("the file is XML, not \(wanted)", text.includes("plist") ? "load it with `format plist`" : nil)
        }
        if text.hasPrefix("<!doctype html") || text.hasPrefix("<html") { return Self.webPage(wanted: wanted) }
        return text.hasPrefix("version https://git-lfs") ? ("the file is a Git LFS pointer", "run `git lfs pull`") : nil
    }

    private static func webPage(wanted: String) -> Cause {
        ("the file is an HTML page, not \(wanted)", "a download may have saved an error or sign-in page")
    }

    /// Recognises a file that was never JSON.
    private func foreignFormat(faultAt offset: Int) -> Cause? {
        guard linesBefore == 0 else { return nil }
        if let known = foreignKind(wanted: "JSON") { return known }
        let head = slice(0, 2000)
        let text = String(decoding: head, as: UTF8.self).substituting("\u{FEFF}", with: "").trimmed
        guard offset < head.count, text.utf8.first?.isOpener != true else { return nil }
        if head.contains(0) { return ("the file is binary, not JSON", nil) }
        if text.hasPrefix("<"), !text.hasPrefix("<<<") { return Self.webPage(wanted: "JSON") }
        let lines = text.parts(separatedBy: "\n").prefix(2)
        let isTable = [UInt8.comma, .tab, .semicolon].contains { separator in
            lines.allSatisfy { $0.utf8.contains(separator) } && !text.hasPrefix("/") && !text.includes("{\"")
        }
        guard isTable, lines.count == 2 else { return nil }
        return ("the file looks like CSV, not JSON", "load it with `format csv`; for a pipe, give --input-format csv")
    }

    package var encodingHint: String {
        "name its encoding, as in load \(Value(name).json.string) encoding \"windows-1252\"; or convert it with iconv"
    }

    private func encodingFault(_ rest: Bytes) -> Cause? {
        if rest[0] == 0 { return ("the file holds a zero byte, so it is binary or damaged", nil) }
        guard rest[0] >= 0x80, rest.withBuffer({ _ in dsh_sequence_length(rest.start) }) == 0 else { return nil }
        return (
            "the byte 0x\(String(rest[0], radix: 16, uppercase: true)) is not UTF-8",
            encodingHint
        )
    }

    private func stringFault(_ expected: Scanner.Expectation, _ rest: Bytes, open: String?) -> Cause? {
        if expected == .escape {
            return ("`\(String(rest.string.prefix(2)))` does not start a valid escape", "write a backslash as `\\\\`")
        }
        guard expected == .stringEnd else { return nil }
        if rest[0] == .lineFeed || rest[0] == .carriageReturn {
            return (
                "\(open ?? "the string") is not closed on its line", "add the quote, or write the line break as `\\n`"
            )
        }
        return ("a string holds a control character", "write it as `\(Escapes.escape(UInt32(rest[0])))`")
    }

    /// Recognises what other tools and languages write.
    private func habit(_ expected: Scanner.Expectation, _ rest: Bytes) -> Cause? {
        let text = rest.string
        let word = String(decoding: rest.prefix { $0.isLetter || $0.isDigit || $0 == .underscore }, as: UTF8.self)
        if ["<<<<<<<", "=======", ">>>>>>>"].contains(where: { text.hasPrefix($0) }) {
            return ("the file holds merge-conflict markers", "resolve the conflict first")
        }
        if text.hasPrefix("```") { return ("the file holds a Markdown code fence", "remove the lines with ```") }
        if rest.starts(with: [0xEF, 0xBB, 0xBF]) {
            return (
                "there is a byte-order mark in the middle of the file",
                "files that were joined each brought one; remove it"
            )
        }
        if rest.starts(with: [0xC2, 0xA0]) {
            return ("a no-break space, as web pages have them, is not JSON", "replace it with a plain space")
        }
        if rest[0] == .apostrophe {
            return ("single quotes are not JSON", "use double quotes, or load it with `format json5`")
        }
        if let first = text.unicodeScalars.first, "“”„‘’«»".unicodeScalars.contains(first) {
            return ("curly quotes are not JSON", "use straight double quotes")
        }
        if isStrict, text.hasPrefix("//") || text.hasPrefix("/*") {
            return ("comments are not allowed with --strict", nil)
        }
        if isStrict, ["NaN", "Infinity", "-Infinity"].contains(where: { text.hasPrefix($0) }) {
            return ("NaN and Infinity are not allowed with --strict", nil)
        }
        if expected == .name, !word.isEmpty || text.hasPrefix("$") {
            return ("an unquoted member name is not JSON", word.isEmpty ? nil : "write \"\(word)\" in double quotes")
        }
        guard expected == .value, rest[0].isLetter else { return nil }
        let spelling = [
            "true": "true", "false": "false", "null": "null", "none": "null", "nil": "null", "undefined": "null",
        ]
        return (
            "`\(word)` is not a JSON value",
            spelling[word.lowercased()].map { "write `\($0)`" } ?? "text needs double quotes"
        )
    }

    private func grammarFault(_ expected: Scanner.Expectation, _ rest: Bytes, at offset: Int, opener: Int?) -> Cause {
        let scalar = rest.string.unicodeScalars.first ?? " "
        let isVisible = scalar.isASCII ? rest[0] > .space : scalar.properties.isAlphabetic
        let found = isVisible ? "`\(scalar)`" : "U+" + Int(scalar.value).padded(to: 4, radix: 16).uppercased()
        let bracket = opener.flatMap { slice($0, $0 + 1).first }
        if let opener, let bracket, bracket.isOpener, rest[0].isCloser, rest[0] != bracket.closer {
            return (
                "expected `\(Unicode.Scalar(bracket.closer))` to close \(describeOpener(at: opener)), but found \(found)",
                nil
            )
        }
        if isStrict, rest[0].isCloser, slice(offset - 200, offset).last(where: { !$0.isWhitespace }) == .comma {
            return ("a trailing comma is not allowed with --strict", nil)
        }
        let startsValue =
            rest[0].isOpener || rest[0] == .quote || rest[0].isDigit || rest[0].isLetter || rest[0] == .minus
        switch expected {
        case .separator where startsValue:
            return ("a comma is missing before \(found)", "or a quote inside a string needs a backslash")
        case .separator: return ("expected a comma or a closing bracket, but found \(found)", nil)
        case .name: return ("expected a member name in double quotes, but found \(found)", nil)
        case .colon: return ("expected a colon after the member name, but found \(found)", nil)
        case .digit where rest[0].isDigit:
            return ("a number may not start with a zero", "put it in quotes to keep the zero")
        case .digit: return ("expected a digit, but found \(found)", nil)
        case .oneValueALine: return ("with --strict each line holds exactly one value", nil)
        case .lessNesting: return ("lists and objects nest more than \(Limits.dataNesting.grouped) levels deep", nil)
        case .nothing where startsValue:
            return ("another value follows the list", "for one value on each line, name the file .jsonl or .ndjson")
        case .nothing: return ("unexpected \(found) after the end of the list", nil)
        case _ where expected == .lineEnd || (opener == nil && rest[0] == .comma):
            return (
                "unexpected \(found) after a value",
                "put each value on a line of its own, or all of them in `[` and `]`"
            )
        default: return ("expected a value, but found \(found)", nil)
        }
    }
}
