import DocBase
import DocCore
import DocFiles

struct Reply {
    var status: Int
    var headers: [(name: String, value: String)] = []
    /// In memory, or an `OpenFile`.
    var body: any ByteContent = MemoryContent(.empty)
    var tag: String?
    /// Set where it holds for as long as those files stay as they are.
    var readSet: ReadSet?
    /// The body of a refusal.
    fileprivate var complaint: Members?

    init(status: Int, headers: [(name: String, value: String)] = []) {
        self.status = status
        self.headers = headers
    }

    init(_ body: any ByteContent, type: String = "application/json; charset=utf-8", status: Int = 200) {
        self.status = status
        self.body = body
        headers = [("Content-Type", type), ("X-Content-Type-Options", "nosniff")]
    }

    init(_ value: Value, status: Int = 200) {
        let output = ByteBuffer()
        JSONWriter(to: output, isIndented: true).write(value)
        self.init(MemoryContent(output.bytes()), status: status)
    }

    /// Version 1 of json-server has a refusal's message in `error`.
    mutating func addErrorMember() {
        guard var members = complaint else { return }
        members[Bytes("error")] = members[Bytes("message")]
        body = Reply(.object(members)).body
    }

    /// Gives it an `ETag`. `version` stands for its body, if that need not be read.
    mutating func addTag(version: String? = nil) throws {
        let parts = try [version ?? Digest.of(body)] + headers.map(\.value)
        let tag = "\"\(Digest.of(text: parts.joined(separator: "\n")))\""
        self.tag = tag
        headers += [("ETag", tag), ("Cache-Control", "no-cache")]
    }
}

/// A reply that says why a request has failed.
struct Refusal: Error {
    let status: Int
    let message: String
    var hint: String?
    var headers: [(name: String, value: String)] = []

    init(_ status: Int, _ message: String, hint: String? = nil) {
        self.status = status
        self.message = message
        self.hint = hint
    }

    /// `status` is for a failure that is nobody else's fault.
    init(for error: any Error, otherwise status: Int = 400) {
        guard let failure = error as? Diagnostic else {
            self = error as? Refusal ?? Refusal(500, (error as? SystemError)?.reason ?? "\(error)")
            return
        }
        let place = failure.excerpt.map { "\($0.name):\($0.line):\($0.column): " } ?? ""
        self.init(
            Self.status(of: failure) ?? status, place + failure.message,
            hint: failure.hints.isEmpty || failure.cause == .duplicateKey ? nil : failure.hints.joined(separator: "; "))
    }

    private static func status(of failure: Diagnostic) -> Int? {
        switch (failure.obstacle, failure.cause) {
        case (.rule, _), (_, .duplicateKey): 409
        case (.value, _), (_, .syntax): 400
        case (.schema, _): 422
        case (.system, _): 500
        case (_, .missingCollection), (_, .missingDocument): 404
        case (_, .malformedData), (_, .conflict), (_, .database), (_, .memory): 503
        case (nil, nil), (nil, .offline), (nil, .http): failure.kind == .cancelled || failure.excerpt != nil ? 503 : nil
        }
    }

    var reply: Reply {
        var members = Members([(Bytes("message"), Value(message))])
        members[Bytes("hint")] = hint.map { Value($0) }
        var reply = Reply(.object(members), status: status)
        reply.headers += headers
        reply.complaint = members
        return reply
    }
}

/// Writes a reply's JSON as it comes, so that a long one need not be held in memory.
final class ReplyWriter {
    private let spool: Spool = Spool()
    private let output: ByteBuffer = ByteBuffer()
    private let writer: JSONWriter
    /// The open lists and objects, each with whether it has an entry yet.
    private var open: [(closer: UInt8, hasEntry: Bool)] = []

    init() {
        writer = JSONWriter(to: output, isIndented: true)
    }

    /// `name` is for a member of an object.
    func write(_ value: Value, as name: String? = nil) throws {
        startEntry(name)
        writer.write(value, depth: open.count)
        guard output.count > 64 << 10 else { return }
        try spool.append(output.borrowed)
        output.truncate()
    }

    func writeList(as name: String? = nil, _ fill: () throws -> Void) rethrows {
        try write(opener: .openBracket, as: name, fill)
    }

    func writeObject(_ fill: () throws -> Void) rethrows {
        try write(opener: .openBrace, as: nil, fill)
    }

    private func write(opener: UInt8, as name: String?, _ fill: () throws -> Void) rethrows {
        startEntry(name)
        output.append(opener)
        open.append((opener.closer, false))
        try fill()
        let (closer, hasEntry) = open.removeLast()
        if hasEntry { writer.startLine(depth: open.count) }
        output.append(closer)
    }

    private func startEntry(_ name: String?) {
        guard let last = open.indices.last else { return }
        if open[last].hasEntry { output.append(UInt8.comma) }
        open[last].hasEntry = true
        writer.startLine(depth: open.count)
        if let name { output.append(Value(name).json.string + ": ") }
    }

    func finish() throws -> Reply {
        try spool.append(output.borrowed)
        return Reply(try spool.finish())
    }
}
