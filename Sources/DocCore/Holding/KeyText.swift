/// Spells values so that two have the same bytes exactly if `Equality.grouping` holds for them. The spelling is
/// JSON, and for most stored values it is their own text.
enum KeyText {
    @inline(__always)
    static func isOwnKey(_ token: RawToken) -> Bool {
        if token.start.pointee == .quote {
            return !token.mayHaveEscapes && token.bytes.isASCII && (token.count != 38 || !hasCapital(token.bytes))
        }
        guard token.count <= 16, token.startsWithDigit else { return false }
        // Of a number's characters, only the digits have these two bits.
        let digits: UInt64 = 0x3030_3030_3030_3030
        let (head, tail) = (
            token.bytes.maskedWord(at: 0, flipping: digits), token.bytes.maskedWord(at: 8, flipping: digits)
        )
        // Only an exponent's letter has bit 6.
        return (head | tail) & digits == 0
            || ((head | tail) & 0x4040_4040_4040_4040 == 0 && token.start[token.count &- 1] != .digitZero)
    }

    private static func hasCapital(_ text: Bytes) -> Bool {
        var found = false
        for index in 0..<text.count { found = text.start[index].isUppercase || found }
        return found
    }

    /// True if the text reads as the very same value.
    @discardableResult
    static func append(_ value: Value, to output: ByteBuffer) -> Bool {
        switch value {
        case _ where !value.mayBeVisited: output.append("null")
        case .typed(let scalar):
            append(scalar.meaning, to: output)
            return false
        case .null: output.append("null")
        case .bool(let truth): output.append(truth ? "true" : "false")
        case .integer(let integer): output.append(integer: integer)
        case .number(let text):
            let start = output.count
            append(number: value, text: text, to: output)
            return output.borrowed(from: start) == text
        case .decimal:
            append(number: value, text: value.json, to: output)
            return false
        case .string(let text):
            var plain = text.normalized
            if plain.hasUUIDOutline, hasCapital(plain), plain.isUUID { plain = plain.lowercased }
            Escapes.writeString(plain, to: output)
            return plain == text
        case .rawList, .list, .rawObject, .object:
            appendContainer(value, to: output)
            return false
        }
        return true
    }

    private static func append(number value: Value, text: Bytes, to output: ByteBuffer) {
        defer { withExtendedLifetime(text) {} }
        if let short = ShortDecimal(RawToken(text)) { return output.append(spelling: short.trimmed) }
        guard let numeral = value.numeral, numeral.significand != 0 else { return output.append(UInt8.digitZero) }
        let further = numeral.isLong ? Numeral.furtherDigits(of: text).string : ""
        var (digits, exponent) = (String(numeral.significand) + further, numeral.exponent - further.utf8.count)
        while digits.utf8.last == .digitZero { (digits, exponent) = (String(digits.dropLast()), exponent + 1) }
        if numeral.isNegative { output.append(UInt8.minus) }
        guard exponent.magnitude <= 40 else { return output.append("\(digits)e\(exponent)") }
        digits = String(repeating: "0", count: max(0, 1 - exponent - digits.utf8.count)) + digits
        output.append(
            exponent >= 0
                ? digits + String(repeating: "0", count: exponent)
                : "\(digits.dropLast(-exponent)).\(digits.suffix(-exponent))")
    }

    private static func appendContainer(_ value: Value, to output: ByteBuffer) {
        if let inner = value.wrapped {
            append(inner, to: output)
            return
        }
        if case .rawObject(let text) = value, withExtendedLifetime(text, { append(stored: $0.borrowed, to: output) }) {
            return
        }
        output.append(value.isList ? UInt8.openBracket : UInt8.openBrace)
        let start = output.count
        if let members = value.members {
            members.forEachByName { name, member in
                if output.count > start { output.append(UInt8.comma) }
                Escapes.writeString(name, to: output)
                output.append(UInt8.colon)
                append(member, to: output)
            }
        } else {
            for element in value.asList {
                if output.count > start { output.append(UInt8.comma) }
                append(element, to: output)
            }
        }
        output.append(value.isList ? UInt8.closeBracket : UInt8.closeBrace)
    }

    /// The same without a value for each member. False, with nothing done, for many members, or a name that is escaped or repeated.
    private static func append(stored object: Bytes, to output: ByteBuffer) -> Bool {
        withUnsafeTemporaryAllocation(of: (name: RawToken, value: RawToken).self, capacity: 20) { sorted in
            var (cursor, count) = (EntryCursor(object), 0)
            while cursor.advance() {
                guard count < sorted.count, !cursor.nameIsEscaped else { return false }
                var (place, order) = (count, 1)
                while place > 0 {
                    order = cursor.name.order(against: sorted[place &- 1].name.bytes)
                    guard order < 0 else { break }
                    sorted[place] = sorted[place &- 1]
                    place &-= 1
                }
                guard order != 0 else { return false }
                (sorted[place], count) = ((RawToken(cursor.name), cursor.rawToken), count &+ 1)
            }
            output.append(UInt8.openBrace)
            for index in 0..<count {
                let (name, value) = sorted[index]
                if index > 0 { output.append(UInt8.comma) }
                Escapes.writeString(name.bytes, to: output)
                output.append(UInt8.colon)
                if isOwnKey(value) { output.append(value.bytes) } else { append(value.value, to: output) }
            }
            output.append(UInt8.closeBrace)
            return true
        }
    }
}

extension Bytes {
    /// Eight bytes as a little-endian number, with zeros in place of those past the end.
    @inline(__always)
    func maskedWord(at offset: Int, flipping bits: UInt64 = 0) -> UInt64 {
        let left = count &- offset
        guard left > 0 else { return 0 }
        let word = UInt64(littleEndian: UnsafeRawPointer(start + offset).loadUnaligned(as: UInt64.self)) ^ bits
        return left >= 8 ? word : word & ~(.max &<< UInt64(truncatingIfNeeded: left &* 8))
    }
}
