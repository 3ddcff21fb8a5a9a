import DocBase

/// One step from a list or an object to one of its entries.
package enum PathKey: Hashable, Sendable {
    case name(Bytes)
    case index(Int)

    package var name: Bytes? { if case .name(let name) = self { name } else { nil } }

    /// Adds it to a path as a statement would write that: `.name`, `["odd name"]` or `[3]`.
    package func write(to path: ByteBuffer) {
        if let name, Self.isPlainWord(name) {
            if path.count > 0 { path.append(UInt8.dot) }
            return path.append(name)
        }
        path.append(UInt8.openBracket)
        switch self {
        case .name(let name): Escapes.writeString(name, to: path)
        case .index(let index): path.append(integer: index)
        }
        path.append(UInt8.closeBracket)
    }

    private static let reserved: [Bytes] = Names.reserved.map { Bytes($0) }

    private static func isPlainWord(_ name: Bytes) -> Bool {
        guard name.isASCII else { return Names.quoted(name.string) == name.string }
        return name.first?.isDigit == false && name.allSatisfy { $0.isLetter || $0.isDigit || $0 == .underscore }
            && (name.count > 5 || !reserved.contains(name))
    }
}

extension [PathKey] {
    /// Such as `log.entries[3].request`. It is empty for the value itself.
    package var spelled: Bytes {
        let path = ByteBuffer()
        for key in self { key.write(to: path) }
        return path.bytes()
    }

    /// The inverse of `spelled`, which also takes names in backticks. Nil if the text is no path.
    package init?(spelled text: Bytes) {
        self = []
        var offset = 0
        func take(until isEnd: (UInt8) -> Bool) -> Bytes {
            let start = offset
            while offset < text.count, !isEnd(text[offset]) { offset += 1 }
            return text.slice(start..<offset)
        }
        while offset < text.count {
            if text[offset] == .openBracket {
                offset += 1
                var (isQuoted, isEscaped) = (false, false)
                let inner = take { byte in
                    if byte == .quote, !isEscaped { isQuoted.toggle() }
                    isEscaped = byte == .backslash && !isEscaped
                    return byte == .closeBracket && !isQuoted
                }
                guard offset < text.count else { return nil }
                offset += 1
                if !inner.isEmpty, inner.allSatisfy(\.isDigit) {
                    append(.index(Int(inner.string) ?? .max))
                } else if let name = try? Value(parsing: inner.copied(), name: "", isStrict: true).text {
                    append(.name(name))
                } else {
                    return nil
                }
                continue
            }
            if text[offset] == .dot { offset += 1 } else if offset > 0 { return nil }
            var isQuoted = false
            let word = take { byte in
                if byte == UInt8(ascii: "`") { isQuoted.toggle() }
                return (byte == .dot || byte == .openBracket) && !isQuoted
            }
            guard !word.isEmpty, !isQuoted else { return nil }
            let hasBackticks = word.first == UInt8(ascii: "`") && word.last == word.first
            append(.name(hasBackticks ? word.slice(1..<word.count - 1).replacing(Bytes("``"), with: Bytes("`")) : word))
        }
    }
}

extension Value {
    /// The members of an object or the elements of a list. A scalar has none.
    package var entries: [(key: PathKey, value: Value)] {
        members?.map { (.name($0), $1) } ?? elements?.enumerated().map { (.index($0), $1) } ?? []
    }
}
