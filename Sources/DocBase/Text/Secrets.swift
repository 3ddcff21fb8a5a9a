/// Finds passwords and query values, so that messages and records can leave them out.
package enum Secrets {
    /// A URL with its password and query values masked.
    package static func masked(url: String) -> String {
        var bytes = Array(url.utf8)
        let found = parts(ofURL: bytes[...])
        for secret in ([found.password].compactMap { $0 } + found.queryValues).reversed() where !secret.isEmpty {
            bytes.replaceSubrange(secret, with: "***".utf8)
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Whether a parameter's or a variable's name says that it holds a credential.
    package static func isCredential(_ name: String) -> Bool {
        let words = Inflection.snakeCase(name).lowercased().split { !$0.isLetter }
        return words.contains { word in
            ["key", "pass", "pwd", "pw", "auth", "sig", "jwt", "session", "sid", "cookie", "authorization"].contains(
                word)
                || ["token", "secret", "password", "passwd", "apikey", "signature", "credential", "credentials"]
                    .contains(where: word.hasSuffix)
        }
    }

    package static func parts(ofURL text: ArraySlice<UInt8>) -> (password: Range<Int>?, queryValues: [Range<Int>]) {
        let (question, ampersand, equals) = (UInt8(ascii: "?"), UInt8(ascii: "&"), UInt8(ascii: "="))
        var password: Range<Int>?
        var rest = text
        if let colon = text.firstIndex(of: .colon), text[colon...].starts(with: "://".utf8) {
            let authority = text[(colon + 3)...].prefix { $0 != .slash && $0 != question }
            if let at = authority.lastIndex(of: UInt8(ascii: "@")) {
                password = (authority[..<at].firstIndex(of: .colon).map { $0 + 1 } ?? authority.startIndex)..<at
            }
            rest = text[authority.endIndex...]
        }
        let isWholeURL = rest.startIndex != text.startIndex
        let query = rest.drop { $0 != question && (isWholeURL || $0 != ampersand) }.dropFirst()
        let values = query.split(separator: ampersand).compactMap { pair -> Range<Int>? in
            let name = pair.prefix { $0 != equals }
            guard name.endIndex < pair.endIndex else { return isWholeURL ? pair.indices : nil }
            let isPlainName =
                !name.isEmpty && name.allSatisfy { $0.isLetter || $0.isDigit || "_-.[]%".utf8.contains($0) }
            return isWholeURL || isPlainName ? name.endIndex + 1..<pair.endIndex : nil
        }
        return (password, values)
    }
}
