import DocCore

/// A request, taken apart.
struct Request {
    let method: String
    /// As it was sent, before any rewriting.
    let target: String
    /// The parts of the path, decoded.
    let segments: [String]
    /// Those of the second segment, between its commas, for a key of several fields.
    let keyParts: [String]
    let hasTrailingSlash: Bool
    let parameters: [(name: String, value: String)]
    var host: String?
    /// `If-Match`, of a write.
    var expectedTags: String?
    var contentType: String = ""
    var body: Bytes = .empty

    init(method: String, target: String, rewritten: String) throws {
        let (path, query) = rewritten.splitAtFirst("?")
        self.method = method
        self.target = target
        let written = path.parts(separatedBy: "/").filter { !$0.isEmpty }
        segments = try written.map(Self.decoded)
        keyParts = try written.dropFirst().first?.parts(separatedBy: ",").map(Self.decoded) ?? []
        hasTrailingSlash = path.hasSuffix("/")
        parameters = try Self.pairs(in: query ?? "").map { (Self.withoutListMark($0), $1) }
        guard parameters.count <= 1000 else { throw Refusal(400, "a request may have at most 1,000 parameters") }
    }

    private static func decoded(_ text: String) throws -> String {
        guard let decoded = String(validating: Bytes(text).percentDecoded, as: UTF8.self) else {
            throw Refusal(400, "\(Value(text).brief) is not percent-encoded UTF-8")
        }
        return decoded
    }

    private static func pairs(in text: String) throws -> [(name: String, value: String)] {
        try text.parts(separatedBy: "&").filter { !$0.isEmpty }.map { pair in
            let (name, value) = pair.substituting("+", with: " ").splitAtFirst("=")
            return (try decoded(name), try decoded(value ?? ""))
        }
    }

    /// Some clients mark the name of a list so.
    private static func withoutListMark(_ name: String) -> String {
        name.hasSuffix("[]") ? String(name.dropLast(2)) : name
    }

    var reads: Bool { method == "GET" || method == "HEAD" }
    /// Such as `POST /posts`.
    var description: String { method + " " + target.clipped(to: 150) }

    /// The last value of that name, unless it is empty.
    subscript(name: String) -> String? {
        parameters.last { $0.name == name }.flatMap { $0.value.isEmpty ? nil : $0.value }
    }

    /// The values of that name, also those between commas.
    func list(_ name: String) -> [String] {
        parameters.filter { $0.name == name }.flatMap { $0.value.parts(separatedBy: ",") }.map(\.trimmed).filter {
            !$0.isEmpty
        }
    }

    func number(_ name: String, in range: ClosedRange<Int> = 0...(1 << 53)) throws -> Int? {
        try self[name].map { text in
            guard let number = Int(text), range.contains(number) else {
                let end = range.upperBound < 1 << 53 ? "to \(range.upperBound.grouped)" : "on"
                throw Refusal(
                    400, "\(name) needs a whole number from \(range.lowerBound) \(end), not \(Value(text).brief)")
            }
            return number
        }
    }

    /// The members of the body, which is JSON or a form.
    func document() throws -> Members {
        guard !contentType.hasPrefix("multipart/") else {
            throw Refusal(415, "a body must be JSON or application/x-www-form-urlencoded")
        }
        // `curl -d` calls anything a form.
        let isForm =
            contentType.hasPrefix("application/x-www-form-urlencoded")
            && body.first { !$0.isWhitespace }?.isOpener == false
        if isForm { return try form() }
        guard !body.isEmpty else { throw Refusal(400, "the request has no body, and needs a JSON object") }
        let value = try Self.json(body, name: "body")
        guard let members = value.members else {
            throw Refusal(400, "the body must be a JSON object, and is \(value.described)")
        }
        return members
    }

    static func json(_ text: Bytes, name: String) throws -> Value {
        do { return try Value(parsing: text, name: name, isStrict: true) } catch {
            throw Refusal(
                400,
                Refusal(for: error).message.substituting("the file", with: "it").substituting(
                    "with --strict", with: "in JSON"))
        }
    }

    /// A name that comes twice has a list.
    private func form() throws -> Members {
        guard let text = String(validating: body, as: UTF8.self) else { throw Refusal(400, "the body is not UTF-8") }
        let pairs = try Self.pairs(in: text)
        var values = Dictionary(grouping: pairs, by: \.name).mapValues { $0.map { Value($0.value) } }
        return Members(
            pairs.compactMap { name, _ in
                values.removeValue(forKey: name).map {
                    (Bytes(Self.withoutListMark(name)), $0.count == 1 && !name.hasSuffix("[]") ? $0[0] : .list($0))
                }
            })
    }

    /// This request's own URL with another page, for a header.
    func url(ofPage page: Int) -> String {
        let (path, query) = target.splitAtFirst("?")
        let others = (query ?? "").parts(separatedBy: "&").filter { !$0.isEmpty && !$0.hasPrefix("_page=") }
        return url(of: path + "?" + (others + ["_page=\(page)"]).joined(separator: "&"))
    }

    /// With what a URL may not hold encoded.
    func url(of target: String) -> String {
        ((host.map { "http://" + $0 } ?? "") + target).utf8.map { byte in
            byte.isLetter || byte.isDigit || "-._~:/?[]@!$&'()*+=%".utf8.contains(byte)
                ? String(Unicode.Scalar(byte)) : Bytes([byte]).percentEncoded
        }.joined()
    }
}

extension String {
    /// The rest is nil if the mark, which is ASCII, is not there.
    func splitAtFirst(_ mark: Unicode.Scalar) -> (start: String, rest: String?) {
        guard let index = utf8.firstIndex(of: UInt8(ascii: mark)) else { return (self, nil) }
        return (
            String(decoding: utf8[..<index], as: UTF8.self), String(decoding: utf8[index...].dropFirst(), as: UTF8.self)
        )
    }
}
