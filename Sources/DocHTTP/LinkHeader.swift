import DocCore

/// The `Link` header of RFC 8288.
struct LinkHeader {
    private var rest: ArraySlice<UInt8>

    /// The target of the first `next` link that is about the page itself.
    static func next(in header: String) -> String? {
        var parser = LinkHeader(rest: Array(header.utf8)[...])
        while let (target, parameters) = parser.readLink() {
            let relations = parameters["rel"]?.lowercased().parts(separatedBy: " ") ?? []
            if relations.contains("next"), parameters["anchor"] ?? "" == "" { return target }
        }
        return nil
    }

    private mutating func read(upTo stops: String) -> String {
        let text = rest.prefix { !stops.utf8.contains($0) }
        rest = rest[text.endIndex...]
        return String(decoding: text, as: UTF8.self).trimmed
    }

    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        rest = rest.drop(while: \.isIndent)
        guard rest.first == UInt8(ascii: mark) else { return false }
        rest.removeFirst()
        return true
    }

    /// Of parameters with one name, the first counts.
    private mutating func readLink() -> (target: String, parameters: [String: String])? {
        _ = read(upTo: "<")
        guard take("<"), case let target = read(upTo: ">"), take(">") else { return nil }
        var parameters: [String: String] = [:]
        while take(";") {
            let name = read(upTo: "=;,").lowercased()
            let value = !take("=") ? "" : take("\"") ? readQuoted() : read(upTo: ";,")
            parameters[name] = parameters[name] ?? value
        }
        return (target, parameters)
    }

    private mutating func readQuoted() -> String {
        var text: [UInt8] = []
        while let byte = rest.popFirst(), byte != .quote {
            text.append(byte == .backslash ? rest.popFirst() ?? byte : byte)
        }
        return String(decoding: text, as: UTF8.self)
    }
}
