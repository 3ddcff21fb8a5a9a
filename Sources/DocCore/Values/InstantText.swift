import DocBase

extension Instant {
    /// The room that `write(to:)` needs.
    static var textRoom: Int { 64 }

    /// As text in the form and offset that it was written in, as far as those can hold it.
    package var value: Value { .string(Bytes(capacity: Self.textRoom, fill: write)) }

    /// Returns the size of that text.
    func write(to start: UnsafeMutablePointer<UInt8>) -> Int {
        let (date, time) = (localDate, localTime)
        var text = DigitWriter(start: start)
        text.add(date.year, width: 4)
        text.add(pair: date.month, after: .minus)
        text.add(pair: date.day, after: .minus)
        guard hasTime || time != 0 || nanoseconds != 0 else { return text.count }
        text.add(pair: time / 3600, after: UInt8(ascii: "T"))
        text.add(pair: time / 60 % 60, after: .colon)
        text.add(pair: time % 60, after: .colon)
        if nanoseconds != 0 {
            text.add(byte: .dot)
            text.add(nanoseconds, width: 9)
            text.count -= nanoseconds % 1_000_000 == 0 ? 6 : nanoseconds % 1000 == 0 ? 3 : 0
        }
        if offset != 0 {
            text.add(pair: abs(offset) / 3600, after: offset < 0 ? .minus : .plus)
            text.add(pair: abs(offset) / 60 % 60, after: .colon)
        } else if hasOffset || !hasTime {
            text.add(byte: UInt8(ascii: "Z"))
        }
        return text.count
    }

    /// By a `strftime` pattern, at an offset. Nil unless the pattern has only the usual numbers, and so needs no C library.
    package func formatted(byNumbersIn pattern: Bytes, offset: Int) -> Bytes? {
        var size: Int?
        let text = Bytes(capacity: pattern.count * 2) { start in
            size = write(byNumbersIn: pattern, offset: offset, to: start)
            return size ?? 0
        }
        return size == nil ? nil : text
    }

    /// The same into memory of twice the pattern's size. Returns the size of the text.
    func write(byNumbersIn pattern: Bytes, offset: Int, to start: UnsafeMutablePointer<UInt8>) -> Int? {
        let clock = Instant(seconds: seconds + offset)
        let (date, time) = (clock.localDate, clock.localTime)
        guard (1000...9999).contains(date.year) else { return nil }
        var (text, index) = (DigitWriter(start: start), 0)
        while index < pattern.count {
            defer { index += 1 }
            guard pattern[index] == UInt8(ascii: "%") else {
                guard pattern[index] != 0 else { return nil }
                text.add(byte: pattern[index])
                continue
            }
            index += 1
            switch index < pattern.count ? Unicode.Scalar(pattern[index]) : " " {
            case "Y": text.add(date.year, width: 4)
            case "m": text.add(pair: date.month)
            case "d": text.add(pair: date.day)
            case "H": text.add(pair: time / 3600)
            case "M": text.add(pair: time / 60 % 60)
            case "S": text.add(pair: time % 60)
            default: return nil
            }
        }
        return text.count
    }
}

/// Writes into memory that has the room.
private struct DigitWriter {
    let start: UnsafeMutablePointer<UInt8>
    var count: Int = 0

    mutating func add(byte: UInt8) { (start[count], count) = (byte, count &+ 1) }

    /// For a number from 0 to 99.
    @inline(__always)
    mutating func add(pair: Int, after mark: UInt8? = nil) {
        if let mark { add(byte: mark) }
        let (tens, ones) = UInt8(truncatingIfNeeded: pair).quotientAndRemainder(dividingBy: 10)
        add(byte: .digitZero &+ tens)
        add(byte: .digitZero &+ ones)
    }

    /// With at least that many digits.
    mutating func add(_ number: Int, width: Int) {
        if width == 4, (0..<10000).contains(number) {
            add(pair: number / 100)
            return add(pair: number % 100)
        }
        if number < 0 { add(byte: .minus) }
        var rest = UInt64(number.magnitude)
        let length = max(width, rest.digitCount)
        for index in (count..<count &+ length).reversed() {
            (start[index], rest) = (.digitZero &+ UInt8(truncatingIfNeeded: rest % 10), rest / 10)
        }
        count &+= length
    }
}
