import CDocCodecs
import DocBase
import DocCore
import DocSource

/// A text as the reader of its format gets it: UTF-8 with no byte-order mark, and with line feeds in place of CRLF.
struct TreeSource {
    let text: Bytes
    let name: String
    let monitor: Monitor

    func with(_ text: Bytes) -> TreeSource { TreeSource(text: text, name: name, monitor: monitor) }

    private var located: JSONText { JSONText(name: name, content: MemoryContent(text), isStrict: false) }

    func line(at offset: Int) -> Int { located.position(of: offset).line }

    func fault(_ message: String, at offset: Int, hint: String? = nil) -> Diagnostic {
        let offset = min(offset, text.count)
        guard let marker = text.firstOffset(of: Bytes("\n<<<<<<< ")) else {
            return located.diagnostic(message, at: offset, hint: hint)
        }
        return located.diagnostic(
            "the file holds merge-conflict markers", at: marker + 1, hint: "resolve the conflict first")
    }

    /// For a write that the format cannot take.
    func refusal(_ message: String, hint: String? = nil) -> Diagnostic {
        Diagnostic("\(name): \(message)", hint: hint, obstacle: .value)
    }
}

/// One text of a format whose values form a tree, read with its spans.
protocol TreeSyntax {
    /// Such as `YAML`.
    static var title: String { get }
    /// Whether a missing last line end is to be supplied, as it is no part of any value.
    static var endsLines: Bool { get }
    /// Whether it may start as HTML or XML does.
    static var holdsMarkup: Bool { get }

    /// Set where other readers take the text's last line end for a part of a value.
    var lastLineIfItNeedsItsEnd: Bytes? { get }

    init(_ source: TreeSource) throws
    /// Writes nothing for a text with no value.
    func write(to tree: TranslatedTree) throws
    /// The text with the patch applied. `isCautious` asks for the plainest spelling, after a try that did not read back.
    func text(applying patch: Patch, isCautious: Bool) throws -> (text: Bytes, remarks: [Diagnostic])
    /// Whether this text, which is the result of an edit of the original, has the value that was meant.
    func reads(as wanted: Value, after original: any TreeSyntax) throws -> Bool
    /// The JSON of a large text, made without holding all of it; nil if it has to be read whole.
    static func stream(_ source: SourceText) throws -> (any ByteContent)?
}

extension TreeSyntax {
    static var endsLines: Bool { true }
    static var holdsMarkup: Bool { false }
    var lastLineIfItNeedsItsEnd: Bytes? { nil }
    static func stream(_ source: SourceText) throws -> (any ByteContent)? { nil }

    func reads(as wanted: Value, after original: any TreeSyntax) throws -> Bool {
        try Equality.exact.holds(wanted, Value(token: json()))
    }

    /// Empty for a text with no value.
    func json() throws -> Bytes {
        let tree = TranslatedTree(keepsMarks: false)
        try write(to: tree)
        return tree.json.bytes()
    }
}

/// How a text is saved, besides what it says. An edit puts that back.
struct TextHabits {
    private static let mark: Bytes = Bytes("\u{FEFF}")

    private let hasMark: Bool
    /// Every line ends with CRLF.
    private let isWindows: Bool
    private let lacksLastLineEnd: Bool
    let clean: Bytes

    init(of text: Bytes, endsLines: Bool) throws {
        hasMark = text.hasPrefix(Self.mark)
        var clean = text.slice((hasMark ? Self.mark.count : 0)..<text.count)
        isWindows =
            clean.contains(.carriageReturn)
            && clean.indices.allSatisfy { clean[$0] != .lineFeed || clean.byte(at: $0 - 1) == .carriageReturn }
            && clean.contains(.lineFeed)
        if isWindows { clean = clean.replacing(Bytes("\r\n"), with: Bytes("\n")) }
        lacksLastLineEnd = endsLines && !clean.isEmpty && clean.last != .lineFeed
        self.clean = try Bytes(joining: [clean, Bytes(lacksLastLineEnd ? "\n" : "")])
    }

    func restored(_ text: Bytes, keepsLastLineEnd: Bool = false) throws -> Bytes {
        let drops =
            !keepsLastLineEnd && lacksLastLineEnd && text.last == .lineFeed
            && text.byte(at: text.count - 2) != .lineFeed
        let body = text.slice(0..<text.count - (drops ? 1 : 0))
        return try Bytes(joining: [
            hasMark ? Self.mark : .empty, isWindows ? body.replacing(Bytes("\n"), with: Bytes("\r\n")) : body,
        ])
    }
}

/// YAML, TOML, front matter or an XML property list as JSON. An edit of the JSON becomes a `Patch`, which the format
/// applies to its own text. That is read again, and refused unless it has the value that was meant.
final class TreeText<Syntax: TreeSyntax>: Translation {
    private let source: SourceText
    private let json: any ByteContent
    private var lines: (marks: [(json: Int, source: Int)], counter: LineCounter)?
    private var restated: RestatedValues = RestatedValues()

    init(_ source: SourceText) throws {
        self.source = source
        try Self.requireOwnKind(source)
        json = try Syntax.stream(source) ?? MemoryContent(Self.parse(source.content, as: source).syntax.json())
    }

    private static func requireOwnKind(_ source: SourceText) throws {
        if !Syntax.holdsMarkup, let (message, hint) = source.located.foreignKind(wanted: Syntax.title) {
            throw source.located.diagnostic(message, at: 0, hint: hint)
        }
    }

    private static func parse(_ content: any ByteContent, as source: SourceText) throws -> (
        syntax: Syntax, habits: TextHabits, stored: Bytes
    ) {
        let stored = try content.bytes(0..<content.count)
        let habits = try TextHabits(of: stored, endsLines: Syntax.endsLines)
        let tree = TreeSource(text: habits.clean, name: source.name, monitor: source.monitor)
        if let offset = habits.clean.firstFault {
            throw habits.clean[offset] == 0
                ? tree.fault("the file holds a zero byte, so it is binary or damaged", at: offset)
                : tree.fault(
                    "the byte 0x\(String(habits.clean[offset], radix: 16, uppercase: true)) is not UTF-8", at: offset,
                    hint: source.located.encodingHint)
        }
        return (try Syntax(tree), habits, stored)
    }

    func text() -> any ByteContent { json }

    func line(at offset: Int, inDocument ordinal: Int) throws -> Int? {
        if lines == nil {
            let ((syntax, habits, _), tree) = (
                try Self.parse(source.content, as: source), TranslatedTree(keepsMarks: true)
            )
            try syntax.write(to: tree)
            lines = (tree.marks ?? [], try LineCounter(MemoryContent(habits.clean)))
        }
        guard let (marks, counter) = lines, let mark = marks.prefix(marks.countOfFirst { $0.json <= offset }).last
        else { return nil }
        return try counter.line(at: mark.source)
    }

    func noteRestated(_ values: RestatedValues) -> (() -> Void)? {
        defer { restated.formUnion(values) }
        return { [self, earlier = restated] in restated = earlier }
    }

    /// An alias follows its anchor, and must not where the write has also set it to its old value.
    private func requireRestatedValues(in saved: Syntax, wanted: Value) throws {
        guard !restated.isEmpty, case let json = try saved.json(), !json.isEmpty else { return }
        func compare(_ wanted: Value, _ saved: Value?, at path: [PathKey]) throws {
            guard let saved, !Equality.exact.holds(wanted, saved) else { return }
            guard !restated.mayContain(wanted, named: path.last?.name) else {
                throw Diagnostic(
                    "\(source.name): `\(path.spelled.string)` follows an anchor that this write changes, so it cannot also keep its value",
                    hint:
                        "save the change of the anchor by itself; then `unset` what follows it, if it is an alias, and set it",
                    obstacle: .value)
            }
            let members = saved.members
            for (name, value) in wanted.members ?? Members() {
                try compare(value, members?[name], at: path + [.name(name)])
            }
            for (index, pair) in zip(wanted.elements ?? [], saved.elements ?? []).enumerated() {
                try compare(pair.0, pair.1, at: path + [.index(index)])
            }
        }
        try compare(wanted, Value(token: json), at: [])
    }

    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        func value(of json: Bytes) throws -> Value {
            json.isEmpty ? .list([]) : try Value(parsing: json, name: source.name)
        }
        let origins = try TextOrigins(of: edited)
        let wanted = try value(of: origins.new)
        let patch = try Patch(from: value(of: origins.old), to: wanted, origins: origins)
        guard patch.value != nil else { return (SpliceLog(), []) }
        let (syntax, habits, stored) = try Self.parse(source.content, as: source)
        var cause: String?
        for isCautious in [false, true] {
            let (clean, remarks) = try syntax.text(applying: patch, isCautious: isCautious)
            var text = try habits.restored(clean)
            do {
                try Self.requireOwnKind(source.with(MemoryContent(text)))
                let again = try Self.parse(MemoryContent(text), as: source).syntax
                guard try again.reads(as: wanted, after: syntax) else { continue }
                try requireRestatedValues(in: again, wanted: wanted)
                if let last = again.lastLineIfItNeedsItsEnd, last != syntax.lastLineIfItNeedsItsEnd {
                    text = try habits.restored(clean, keepsLastLineEnd: true)
                }
            } catch let error as Diagnostic where error.cause == .malformedData {
                cause = error.message
                continue
            }
            return (try TextDiff.splices(from: stored, to: text), remarks)
        }
        throw Diagnostic(
            "\(source.name) would not read back as it was meant to, so nothing was written"
                + (cause.map { ": " + $0 } ?? ""),
            obstacle: .value)
    }
}

extension dsh_text {
    /// Nil where the library has no text.
    var copied: Bytes? {
        start.map {
            Bytes(
                copying: UnsafeBufferPointer(
                    start: UnsafeRawPointer($0).assumingMemoryBound(to: UInt8.self), count: count))
        }
    }
}
