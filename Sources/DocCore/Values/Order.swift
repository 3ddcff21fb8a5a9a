/// The order of `sort`, `min`, `max` and `<`. Comparisons give a negative number, zero or a positive one.
package enum Order {
    /// The classes of values, in order.
    package enum Class: UInt8, BitwiseCopyable {
        case bool, number, date, ordinal, text, list, object, null

        package var noun: String {
            switch self {
            case .bool: "a bool"
            case .number: "a number"
            case .date: "a date"
            case .ordinal: "a value with an order of its own"
            case .text: "text"
            case .list: "a list"
            case .object: "an object"
            case .null: "null"
            }
        }
    }

    package static func compare(_ left: Value, _ right: Value) -> Int {
        let (key, other) = (SortKey(left), SortKey(right))
        return key.compare(to: other) ?? compare(left, right, within: key.class)
    }

    /// Compares two values of one class in full.
    package static func compare(_ left: Value, _ right: Value, within class: Class) -> Int {
        let (left, right) = (left.typed?.key ?? left.unwrapped, right.typed?.key ?? right.unwrapped)
        guard left.mayBeVisited else { return 0 }
        switch `class` {
        case .null: return 0
        case .bool: return (left.isTrue ? 1 : 0) - (right.isTrue ? 1 : 0)
        case .number, .ordinal:
            guard let numeral = left.text.flatMap(Numeral.init(forOrder:)) ?? left.numeral,
                let other = right.text.flatMap(Numeral.init(forOrder:)) ?? right.numeral
            else { return 0 }
            return numeral.compare(to: other) { (left.plainText, right.plainText) }
        case .date:
            guard let instant = Instant(left), let other = Instant(right) else { return 0 }
            return instant.compare(to: other)
        case .text: return compareTexts(left.plainText, right.plainText)
        case .list: return compareLists(left.asList, right.asList)
        case .object: return compareLists(sortedEntries(of: left), sortedEntries(of: right))
        }
    }

    /// Nil unless both are numbers or numeric strings.
    package static func compareNumbers(_ left: Value, _ right: Value) -> Int? {
        if let double = SortKey.shortDouble(of: left), let other = SortKey.shortDouble(of: right) {
            return double < other ? -1 : double > other ? 1 : 0
        }
        guard let numeral = left.numeral, let other = right.numeral else { return nil }
        return numeral.compare(to: other) {
            ((left.typed?.key ?? left).plainText, (right.typed?.key ?? right).plainText)
        }
    }

    /// By lower-cased code points, then by code points. Canonically equivalent texts tie, and so do a UUID's cases.
    static func compareTexts(_ left: Bytes, _ right: Bytes) -> Int {
        guard left.isASCII, right.isASCII else {
            let (text, other) = (left.normalized, right.normalized)
            let order = text.lowercased.order(against: other.lowercased)
            return order != 0 ? order : text.order(against: other)
        }
        var caseOrder = 0
        for index in 0..<min(left.count, right.count) where left[index] != right[index] {
            let order = Int(left[index].lowercased) - Int(right[index].lowercased)
            if order != 0 { return order }
            if caseOrder == 0 { caseOrder = Int(left[index]) - Int(right[index]) }
        }
        return left.count != right.count ? left.count - right.count : caseOrder != 0 && left.isUUID ? 0 : caseOrder
    }

    private static func compareLists(_ left: [Value], _ right: [Value]) -> Int {
        for (element, other) in zip(left, right) {
            let order = compare(element, other)
            if order != 0 { return order }
        }
        return left.count - right.count
    }

    static func sortedEntries(of object: Value) -> [Value] {
        (object.members ?? Members()).sorted { $0.name.order(against: $1.name) < 0 }.flatMap {
            [.string($0.name), $0.value]
        }
    }
}

/// A value's class and a number that sorts as it does, so that most comparisons need no parsing.
package struct SortKey: BitwiseCopyable {
    package let rank: UInt64
    package let `class`: Order.Class
    /// Two exact keys of equal rank stand for values that tie.
    let isExact: Bool

    private init(_ class: Order.Class, rank: UInt64 = 0, isExact: Bool) {
        self.class = `class`
        self.rank = rank
        self.isExact = isExact
    }

    @inline(__always)
    package init(_ value: Value) {
        switch value {
        case .null: self.init(.null, isExact: true)
        case .bool(let truth): self.init(.bool, rank: truth ? 1 : 0, isExact: true)
        case .integer, .decimal, .number: self.init(number: value)
        case .string(let text): self.init(text: text)
        case .rawList, .list: self.init(.list, isExact: false)
        case .rawObject, .object: self.init(object: value)
        case .typed(let scalar): self.init(scalar)
        }
    }

    private init(_ scalar: TypedScalar) {
        guard scalar.form != .uuid else {
            self.init(plainText: scalar.key.plainText)
            return
        }
        let number = SortKey(number: scalar.key)
        self.init(scalar.form == .ordinal ? .ordinal : .number, rank: number.rank, isExact: number.isExact)
    }

    private init(object: Value) {
        if let instant = Instant(object) {
            self.init(instant)
        } else if let (kind, content) = object.wrapper, kind == .objectID, let digits = content.text {
            // Its hexadecimal digits may happen to spell a number.
            self.init(plainText: digits)
        } else {
            self = object.wrapped.map { SortKey($0) } ?? SortKey(.object, isExact: false)
        }
    }

    @inline(__always)
    private init(number: Value) {
        let short = Self.shortDouble(of: number)
        self.init(short ?? Double(number.plainText.string) ?? 0, isExact: short != nil)
    }

    @inline(__always)
    private init(_ number: Double, isExact: Bool) {
        let bits = (number + 0).bitPattern
        self.init(.number, rank: bits >> 63 == 1 ? ~bits : bits | 1 << 63, isExact: isExact)
    }

    @inline(__always)
    package init(_ token: RawToken) {
        if let number = token.shortNumber {
            self.init(number, isExact: true)
        } else if let text = token.plainText {
            self.init(text: text)
        } else {
            self.init(token.value)
        }
    }

    package init(_ instant: Instant) {
        let microseconds = UInt64(truncatingIfNeeded: instant.seconds * 1_000_000 + instant.nanoseconds / 1000)
        self.init(.date, rank: microseconds ^ 1 << 63, isExact: instant.nanoseconds % 1000 == 0)
    }

    private init(text: Bytes) {
        if let instant = Instant(text) {
            self.init(instant)
        } else if let numeral = Numeral(forOrder: text) {
            self.init(numeral.shortDouble ?? Double(text.string) ?? 0, isExact: numeral.shortDouble != nil)
        } else {
            self.init(plainText: text)
        }
    }

    private init(plainText text: Bytes) {
        let start = text.slice(0..<min(text.count, 9)).isASCII ? text : text.normalized.lowercased
        var rank: UInt64 = 0
        for index in 0..<8 { rank = rank &<< 8 | UInt64(index < start.count ? start[index].lowercased : 0) }
        self.init(.text, rank: rank, isExact: false)
    }

    /// The double of a number that has at most 15 significant digits.
    @inline(__always)
    package static func shortDouble(of value: Value) -> Double? {
        switch value {
        case .number(let text), .string(let text): Numeral(text)?.shortDouble
        case .integer(let integer): integer.magnitude < 1_000_000_000_000_000 ? Double(integer) : nil
        case .decimal: value.numeral?.shortDouble
        default: nil
        }
    }

    /// Of a number, the nearest double, and of a date, its whole seconds.
    var position: Double {
        self.class == .date
            ? Double(Int(truncatingIfNeeded: rank ^ 1 << 63).flooredDivision(by: 1_000_000).quotient)
            : Double(bitPattern: rank >> 63 == 1 ? rank & ~(1 << 63) : ~rank)
    }

    /// The number or date that an exact key stands for, which spares keeping the value itself.
    package var value: Value? {
        guard isExact, self.class != .ordinal else { return nil }
        guard self.class == .date else { return .number(Bytes(position.description)) }
        let (seconds, microseconds) = Int(truncatingIfNeeded: rank ^ 1 << 63).flooredDivision(by: 1_000_000)
        return Value(Instant(seconds: max(Instant.range.lowerBound, seconds), nanoseconds: microseconds * 1000).utcText)
    }

    /// Nil where the keys cannot tell, and the values must be compared.
    @inline(__always)
    package func compare(to other: SortKey) -> Int? {
        if self.class != other.class { return Int(self.class.rawValue) &- Int(other.class.rawValue) }
        if rank != other.rank { return rank < other.rank ? -1 : 1 }
        return isExact && other.isExact ? 0 : nil
    }
}
