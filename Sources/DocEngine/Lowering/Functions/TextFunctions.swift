import DocCore

extension FunctionDeclaration {
    static let text: [FunctionDeclaration] = [
        .plain(
            .init("length", "s"), "The number of characters; of a list or object, its entries.", #"length("día")"#, "3",
            shortcut: quickLength
        ) {
            arguments in
            if arguments.first.isNull { return .null }
            if let count = arguments.first.elements?.count ?? arguments.first.members?.count { return .integer(count) }
            let text = try arguments.text(0)
            return .integer(text.isASCII && !text.contains(.carriageReturn) ? text.count : text.string.count)
        },
        .scalar(.init("lower", "s"), "In lower case.", #"lower("ÉCOLE")"#, #""école""#, shortcut: quick(.lower)) {
            .string(try $0.text(0).lowercasedForReading)
        },
        .scalar(.init("upper", "s"), "In upper case.", #"upper("école")"#, #""ÉCOLE""#, shortcut: quick(.upper)) {
            let text = try $0.text(0)
            return text.isASCII
                ? .string(text.mapped { $0 &- 0x61 < 26 ? $0 &- 0x20 : $0 }) : Value(text.string.uppercased())
        },
        .scalar(
            .init("trim", "s"), "Without white space at either end.", #"trim("  a b ")"#, #""a b""#,
            shortcut: quick(.trim)
        ) {
            let text = try $0.text(0)
            let isBare =
                !text.isEmpty && (0x21..<0x80).contains(text[0]) && (0x21..<0x80).contains(text[text.count - 1])
            return isBare ? .string(text) : Value(text.string.trimmed)
        },
        .searching(
            .init("split", "s", "separator"), "The parts between separators; with `\"\"`, the characters.",
            #"split("a,b", ",")"#,
            #""a" "b""#, shortcut: quickSplit
        ) { arguments in
            let (text, separator) = try arguments.textAndPart()
            guard separator.isEmpty else { return .list(text.parts(separatedBy: separator).map { .string($0) }) }
            return .list(
                try text.string.map { character in
                    try Meter.charge()
                    return Value(String(character))
                })
        },
        .searching(
            .init("replace", "s", "old", "new"), "With every `old` replaced by `new`.", #"replace("a-b-c", "-", "+")"#,
            #""a+b+c""#, shortcut: quick(.replace)
        ) { arguments in
            let (text, old) = try arguments.textAndPart()
            return .string(
                old.isEmpty ? text : try Bytes(joining: text.parts(separatedBy: old), separator: arguments.text(2)))
        },
        .scalar(
            .init("substring", "s", "start", optional: ["length"]),
            "Characters from `start`, which counts from 0, or from the end if negative.",
            #"substring("docshell", 3, 5)"#, #""shell""#, shortcut: quick(.substring)
        ) { arguments in
            let (bytes, start) = (try arguments.text(0), try arguments.wholeNumber(1))
            let length = arguments.count > 2 ? try arguments.wholeNumber(2) : .max
            guard length >= 0 else { throw arguments.unfit(2, needs: "a length that is not negative") }
            if bytes.isASCII, !bytes.contains(.carriageReturn) {
                let first = start < 0 ? max(0, bytes.count + start) : min(start, bytes.count)
                return .string(bytes.slice(first..<first + min(length, bytes.count - first)))
            }
            let text = bytes.string
            return Value(
                String((start < 0 ? text.suffix(Int(clamping: start.magnitude)) : text.dropFirst(start)).prefix(length))
            )
        },
        .scalar(
            .init("pad", "s", "width", optional: ["fill"]),
            "Filled up to that many characters on the left, or for a negative width on the right.", #"pad(42, 5, "0")"#,
            #""00042""#, shortcut: quick(.pad)
        ) { arguments in
            let (text, width) = (try arguments.text(0).string, try arguments.wholeNumber(1))
            let fill = arguments.count > 2 ? try arguments.text(2).string : " "
            guard fill.count == 1 else { throw arguments.unfit(2, needs: "one character to fill with") }
            let missing = max(0, Int(min(width.magnitude, 1 << 31)) - text.count)
            try Limits.requireRoom(forText: missing * min(fill.utf8.count, 1 << 30))
            let padding = String(repeating: fill, count: missing)
            return Value(width < 0 ? text + padding : padding + text)
        },
        .scalar(
            .init("fixed", "x", "places"), "A number as text, with exactly that many decimal places.", "fixed(1.5, 2)",
            #""1.50""#
        ) { arguments in
            let places = try arguments.wholeNumber(1)
            guard (0...100).contains(places) else { throw arguments.unfit(1, needs: "0 to 100 places") }
            let number = try arguments.number(0).rounded(.nearest, places: places).settled
            let (magnitude, exponent) = number.trimmed
            let (digits, zeros) = (
                UInt64(exactly: magnitude)?.description ?? magnitude.description, max(0, exponent + places)
            )
            let text = ByteBuffer()
            if number.isNegative { text.append(UInt8.minus) }
            text.append(.digitZero, times: max(0, places + 1 - digits.utf8.count - zeros))
            text.append(digits)
            text.append(.digitZero, times: zeros)
            if places > 0 {
                let point = text.reserve(1) - places
                (point + 1).update(from: point, count: places)
                point.pointee = .dot
                text.advance(1)
            }
            return .string(text.bytes())
        },
        .scalar(
            .init("unaccent", "s"), "With the accents taken off Latin and Greek letters.",
            #"unaccent("Łódź")"#, #""Lodz""#, shortcut: quick(.unaccent)
        ) {
            let text = try $0.text(0)
            return text.isASCII
                ? .string(text)
                : Value(String(String.UnicodeScalarView(text.string.unicodeScalars.compactMap(\.withoutAccent))))
        },
        .scalar(
            .init("natural", "s"), "A key that sorts the digits in a text as numbers.",
            #"["v2.15", "v2.9"] sort natural(this)"#,
            #""v2.9" "v2.15""#
        ) { .string(try $0.text(0).naturalKey) },
    ]

    private static var quickLength: Shortcut { { TextLengthNode(of: $0[0], general: $1) } }
    private static var quickSplit: Shortcut { { SplitNode($0[0], at: $0[1], general: $1) } }

    private static func quick(_ name: TextFunctionNode.Name) -> Shortcut {
        { TextFunctionNode(name, of: $0, general: $1) }
    }
}

extension Arguments {
    /// The first two arguments, in one Unicode form if that is what it takes to find one in the other.
    fileprivate func textAndPart() throws -> (Bytes, Bytes) {
        let (text, part) = (try text(0), try text(1))
        guard !part.isASCII, text.normalized.firstOffset(of: part.normalized) != nil else { return (text, part) }
        return (text.normalized, part.normalized)
    }
}
extension Unicode.Scalar {
    private static let accentedLetters: [ClosedRange<UInt32>] = [0xC0...0x24F, 0x370...0x3FF, 0x1E00...0x1FFF]

    /// Unicode names an accented letter as its base letter `WITH` the accent.
    private static let baseLetters: [Unicode.Scalar: Unicode.Scalar] = {
        let named = (Array(0x41...0x7A) + accentedLetters.joined()).compactMap { Unicode.Scalar($0) }.compactMap {
            scalar in
            scalar.properties.name.map { (name: $0, scalar: scalar) }
        }
        let scalars = Dictionary(named.map { ($0.name, $0.scalar) }) { first, _ in first }
        return named.reduce(into: [:]) {
            $0[$1.scalar] = scalars[Bytes($1.name).parts(separatedBy: Bytes(" WITH "))[0].string]
        }
    }()

    /// Nil for an accent that is written apart from its letter.
    fileprivate var withoutAccent: Unicode.Scalar? {
        (0x300...0x36F).contains(value) ? nil : Self.baseLetters[self] ?? self
    }
}
