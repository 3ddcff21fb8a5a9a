import DocBase
import DocCore

/// A Markdown text as one document: the members of its YAML or TOML front matter, and `body`, the text after that.
struct FrontMatter: TreeSyntax {
    private static let bodyName: Bytes = Bytes("body")

    static var title: String { "Markdown" }
    static var endsLines: Bool { false }
    static var holdsMarkup: Bool { true }

    private let source: TreeSource
    /// It is read with the fence above it, so that its lines are the file's. Nil if there is none.
    private var head: (syntax: any TreeSyntax, end: Int)?
    private var members: Members = Members()
    private var bodyStart: Int = 0

    init(_ source: TreeSource) throws {
        self.source = source
        let text = source.text
        func fence(at start: Int) -> String {
            text.slice(start..<min(text.lineEnd(after: start), start + 80)).string.trimmed
        }
        guard text.first?.isWhitespace == false, case let opener = fence(at: 0), opener == "---" || opener == "+++"
        else { return }
        var end = text.lineEnd(after: 0)
        while end < text.count,
            text[end].isIndent || (fence(at: end) != opener && (opener == "+++" || fence(at: end) != "..."))
        {
            end = text.lineEnd(after: end)
        }
        guard end < text.count else { return }
        let front = text.slice(0..<end)
        let syntax: any TreeSyntax =
            opener == "---"
            ? try YAMLDocuments(source.with(front.copied()))
            : try TOMLDocument(source.with(front.applying([Splice(0..<1, Bytes("#"))])))
        let json = try syntax.json()
        // A text may also start with a rule, and have another further down.
        guard let found = json.isEmpty ? Members() : Value(token: json).members else { return }
        guard found[Self.bodyName] == nil else {
            throw source.fault(
                "the front matter has a member `body`, which is also the name of the text below it", at: 0)
        }
        (head, members, bodyStart) = ((syntax, end), found, text.lineEnd(after: end))
    }

    private var body: Bytes { source.text.slice(bodyStart..<source.text.count) }

    func write(to tree: TranslatedTree) throws {
        if members.isEmpty {
            try tree.write(SourceNode(.object, at: 0..<0, style: ()))
        } else {
            try head?.syntax.write(to: tree)
        }
        tree.json.truncate(to: tree.json.count - 1)
        tree.json.append((members.isEmpty ? "" : ",") + #""body":"#)
        try tree.write(SourceNode(.scalar(body.quoted), at: bodyStart..<bodyStart, style: ()))
        tree.json.append(UInt8.closeBrace)
    }

    func text(applying patch: Patch, isCautious: Bool) throws -> (text: Bytes, remarks: [Diagnostic]) {
        guard var wanted = patch.value?.members, let body = wanted[Self.bodyName]?.text else {
            throw source.refusal(
                "a Markdown file is an object whose `body` is text", hint: #"to empty it, write update body = """#)
        }
        wanted[Self.bodyName] = nil
        let text = source.text
        guard let (syntax, end) = head else {
            let front = wanted.isEmpty ? "" : "---\n" + (try YAMLWriter().document(.object(wanted))) + "---\n"
            return (try Bytes(joining: [Bytes(front), body]), [])
        }
        let inner = try Patch(from: .object(members), to: .object(wanted))
        var (front, remarks) =
            inner.value == nil ? (text.slice(0..<end), []) : try syntax.text(applying: inner, isCautious: isCautious)
        if wanted.isEmpty, front.hasSuffix(Bytes("\n{}\n")) { front = front.slice(0..<front.count - 3) }
        let lineEnd = Bytes(text[bodyStart - 1] == .lineFeed || body.isEmpty ? "" : "\n")
        return (
            try Bytes(joining: [
                text.slice(0..<1), front.slice(1..<front.count), text.slice(end..<bodyStart), lineEnd, body,
            ]), remarks
        )
    }

    func reads(as wanted: Value, after original: any TreeSyntax) throws -> Bool {
        guard var rest = wanted.members, rest[Self.bodyName]?.text == body else { return false }
        rest[Self.bodyName] = nil
        return try members.isEmpty
            ? rest.isEmpty
            : head?.syntax.reads(as: .object(rest), after: (original as? FrontMatter)?.head?.syntax ?? original) == true
    }
}
