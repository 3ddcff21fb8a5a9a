extension Bytes {
    /// The length and hyphens of a UUID.
    @inline(__always)
    var hasUUIDOutline: Bool {
        count == 36 && self[8] == .minus && self[13] == .minus && self[18] == .minus && self[23] == .minus
    }

    /// The hyphens of an ISO 8601 date.
    @inline(__always)
    var hasDateOutline: Bool { count >= 10 && self[4] == .minus && self[7] == .minus }

    package var isUUID: Bool {
        guard hasUUIDOutline else { return false }
        // With no branch, the loop becomes a few vector instructions.
        var digitCount: UInt8 = 0
        for index in 0..<36 {
            digitCount &+= (start[index].isDigit ? 1 : 0) | ((start[index] | 0x20) &- UInt8(ascii: "a") < 6 ? 1 : 0)
        }
        return digitCount == 32
    }

    /// Whether it can be one of MongoDB's object ids, in any case.
    package var isObjectID: Bool { count == 24 && allSatisfy { $0.hexValue != nil } }

    /// Whether the text is in Unicode's composed form, as far as a quick look can tell.
    @inline(__always)
    var isPlainlyNormalized: Bool { isASCII || hasOnlyStableCharacters }

    /// Latin, Greek, Cyrillic, kana, ideographs, Hangul syllables and emoji that never compose or decompose.
    private var hasOnlyStableCharacters: Bool {
        for index in 0..<count where self[index] >= 0xCC {
            let second = index + 1 < count ? self[index + 1] : 0
            let third = index + 2 < count ? self[index + 2] : 0
            switch self[index] {
            case 0xCF...0xD1, 0xE4...0xED: continue
            case 0xCE where second > 0x87, 0xF0 where second == 0x9F: continue
            case 0xE2 where second == 0x80 && third > 0x81: continue
            case 0xE3 where second == 0x80 ? third < 0xAA : second != 0x82 || (third != 0x99 && third != 0x9A): continue
            default: return false
            }
        }
        return true
    }

    /// In Unicode's composed form (NFC), in which canonically equivalent texts have the same bytes.
    package var normalized: Bytes {
        if isPlainlyNormalized { return self }
        let result = ByteBuffer(capacity: count)
        // The standard library has no other way to its normal form, and Foundation's would bring ICU.
        string._withNFCCodeUnits { result.append($0) }
        return result.bytes()
    }

    package var lowercased: Bytes { isASCII ? mapped(\.lowercased) : Bytes(string.lowercased()) }

    /// In lower case as it is written: a sigma that ends a word has a form of its own.
    package var lowercasedForReading: Bytes {
        guard !isASCII, case let scalars = Array(string.unicodeScalars), scalars.contains("Σ") else {
            return lowercased
        }
        func startsWithLetter(_ scalars: some Sequence<Unicode.Scalar>) -> Bool {
            scalars.first { !$0.properties.isCaseIgnorable }?.properties.isCased ?? false
        }
        let parts = scalars.indices.map { index in
            let endsWord =
                scalars[index] == "Σ" && startsWithLetter(scalars[..<index].reversed())
                && !startsWithLetter(scalars[(index + 1)...])
            return endsWord ? "ς" : scalars[index].properties.lowercaseMapping
        }
        return Bytes(parts.joined())
    }

    /// For matching that ignores case: `ß` is `ss`, `İ` is `i`, and every sigma is the same.
    package var folded: Bytes {
        guard !isASCII else { return mapped(\.lowercased) }
        return Bytes(string.uppercased().lowercased()).replacing(Bytes("i\u{307}"), with: Bytes("i")).normalized
    }

    /// Text that sorts with its runs of digits as numbers. Each run is led by its length.
    package var naturalKey: Bytes {
        let key = ByteBuffer(capacity: count)
        var rest = self[...]
        while let first = rest.first, Meter.allows() {
            let run = rest.prefix { $0.isDigit == first.isDigit }
            let significant = first.isDigit ? run.drop { $0 == .digitZero } : run
            if first.isDigit { key.append("#\(significant.count.padded(to: 3)):") }
            key.append(slice(significant.startIndex..<significant.endIndex))
            rest = rest.dropFirst(run.count)
        }
        return key.bytes()
    }

    /// The order by bytes, which in UTF-8 is the order by code points.
    package func order(against other: Bytes) -> Int {
        for index in 0..<Swift.min(count, other.count) where self[index] != other[index] {
            return Int(self[index]) - Int(other[index])
        }
        return count - other.count
    }
}
