import DocCore

/// A URI reference, as far as schemas need it (RFC 3986).
struct SchemaAddress {
    /// Without the fragment.
    let document: String
    /// Decoded.
    let fragment: String

    init(_ text: String) {
        let parts = text.parts(separatedBy: "#")
        (document, fragment) = (parts[0], Bytes(parts.dropFirst().joined(separator: "#")).percentDecoded.string)
    }

    /// The absolute form of a reference in a document with that address.
    static func resolving(_ reference: String, against base: String) -> String {
        let (target, own) = (reference.parts(separatedBy: "#")[0], SchemaAddress(base).document)
        let fragment = String(reference.unicodeScalars.dropFirst(target.unicodeScalars.count))
        guard !target.isEmpty else { return own + fragment }
        guard !target.parts(separatedBy: "/")[0].includes(":") else { return reference }
        var segments = own.parts(separatedBy: "?")[0].parts(separatedBy: "/")
        guard !target.hasPrefix("//") else { return segments[0] + reference }
        // The scheme and the host stay.
        let fixed = segments.count > 2 && segments[1].isEmpty ? 3 : 1
        segments = Array(
            target.hasPrefix("/") ? segments.prefix(fixed) : segments.prefix(max(fixed, segments.count - 1)))
        for segment in target.parts(separatedBy: "/").dropFirst(target.hasPrefix("/") ? 1 : 0) where segment != "." {
            if segment != ".." { segments.append(segment) } else if segments.count > fixed { segments.removeLast() }
        }
        return segments.joined(separator: "/") + fragment
    }

    /// One step of a JSON Pointer.
    static func escaping(_ name: String) -> String { name.substituting("~", with: "~0").substituting("/", with: "~1") }

    static func unescaping(_ step: String) -> String {
        step.substituting("~1", with: "/").substituting("~0", with: "~")
    }
}
