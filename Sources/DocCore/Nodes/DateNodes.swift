import DocBase

// The date functions, for ISO 8601 text and a unit, a pattern or a zone that is written out. They pass instants to one
// another, and allocate nothing. Each has `general`, the same call by way of values, for any other input and for errors.

/// The zone that a call names, if any.
private enum Zone {
    case unnamed
    case fixed(Int)
    case ruled(ZoneRules)

    init?(_ name: Node?) {
        guard let name else {
            self = .unnamed
            return
        }
        guard let text = name.writtenText,
            let zone = Instant.offset(spelled: text).map(Zone.fixed)
                ?? (try? TimeZones.rules(named: text.string)).map(Zone.ruled)
        else { return nil }
        self = zone
    }

    @inline(__always)
    func offset(at instant: Instant) -> Int? {
        switch self {
        case .unnamed: nil
        case .fixed(let offset): offset
        case .ruled(let rules): rules.zone(at: instant.seconds).offset
        }
    }
}

/// `year`, `month` and their like.
package final class DatePartNode: Node {
    private let part: DatePart
    private let date: NodeList
    private let general: Node

    package init(_ part: DatePart, of date: Node, general: Node) {
        (self.part, self.general) = (part, general)
        self.date = NodeList([date])
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        try date.instant(0, of: row).map { ShortDecimal(digits: part.of($0), places: 0) }
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try short(row)?.value ?? general.evaluate(row)
    }
}

/// `date`, `trunc` and `shift`.
package final class MovedDateNode: Node {
    private enum Move {
        case toUTC
        case toStart(of: TimeUnit)
        /// By as many as the second operand says.
        case by(TimeUnit)
    }

    private let move: Move
    private let zone: Zone
    private let operands: NodeList
    private let general: Node
    private let text: ByteBuffer = ByteBuffer()

    private init(_ move: Move, in zone: Zone, of operands: [Node], general: Node) {
        (self.move, self.zone, self.general) = (move, zone, general)
        self.operands = NodeList(operands)
    }

    package convenience init(inUTC date: Node, general: Node) {
        self.init(.toUTC, in: .unnamed, of: [date], general: general)
    }

    package convenience init?(truncating date: Node, to unit: Node, in zone: Node?, general: Node) {
        guard let unit = unit.writtenText.flatMap(TimeUnit.init), let zone = Zone(zone) else { return nil }
        self.init(.toStart(of: unit), in: zone, of: [date], general: general)
    }

    package convenience init?(shifting date: Node, by count: Node, unit: Node, general: Node) {
        guard let unit = unit.writtenText.flatMap(TimeUnit.init) else { return nil }
        self.init(.by(unit), in: .unnamed, of: [date, count], general: general)
    }

    override func instant(_ row: borrowing Row) throws -> Instant? {
        guard var date = try operands.instant(0, of: row) else { return nil }
        switch move {
        case .toUTC: date = Instant(seconds: date.seconds, nanoseconds: date.nanoseconds)
        case .toStart(let unit):
            guard let start = unit.start(of: date, atOffset: zone.offset(at: date)) else { return nil }
            date = start
        case .by(let unit):
            guard let count = try operands.short(1, of: row), count.places == 0, count.digits.magnitude < 1_000_000
            else { return nil }
            if !unit.isMonths {
                date.seconds += count.digits * unit.size
            } else if let moved = date.shifted(months: count.digits * unit.size) {
                date = moved
            } else {
                return nil
            }
        }
        return Instant.range.contains(date.seconds) && Instant.range.contains(date.seconds + date.offset)
            ? date.asWritten : nil
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        try instant(row).flatMap { text.string(room: Instant.textRoom, $0.write) }
    }

    package override func short(_ row: borrowing Row) -> ShortDecimal? { nil }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try instant(row)?.value ?? general.evaluate(row)
    }
}

/// `format`.
package final class FormattedDateNode: Node {
    private let date: NodeList
    private let pattern: Bytes
    private let zone: Zone
    private let general: Node
    private let text: ByteBuffer = ByteBuffer()

    package init?(_ date: Node, by pattern: Node, in zone: Node?, general: Node) {
        guard let pattern = pattern.writtenText, pattern.contains(UInt8(ascii: "%")),
            Value.string(pattern).json.count == pattern.count + 2,
            Instant(seconds: 0).formatted(byNumbersIn: pattern, offset: 0) != nil, let zone = Zone(zone)
        else { return nil }
        (self.pattern, self.zone, self.general) = (pattern, zone, general)
        self.date = NodeList([date])
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard let date = try date.instant(0, of: row) else { return nil }
        return text.string(room: pattern.count * 2) {
            date.write(byNumbersIn: pattern.borrowed, offset: zone.offset(at: date) ?? date.offset, to: $0)
        }
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try token(row)?.value.kept() ?? general.evaluate(row)
    }
}

/// `elapsed` in a unit of seconds, and `epoch`.
package final class ElapsedNode: Node {
    private let dates: NodeList
    private let unit: Int
    private let general: Node

    private init(_ dates: [Node], unit: Int, general: Node) {
        (self.unit, self.general) = (unit, general)
        self.dates = NodeList(dates)
    }

    package convenience init?(from start: Node, to end: Node, unit: Node, general: Node) {
        guard let unit = unit.writtenText.flatMap(TimeUnit.init), !unit.isMonths else { return nil }
        self.init([start, end], unit: unit.size, general: general)
    }

    package convenience init(since1970 date: Node, general: Node) {
        self.init([ConstantNode(Value("1970-01-01")), date], unit: 1, general: general)
    }

    /// Nil where there is a fraction.
    private func seconds(_ row: borrowing Row) throws -> Int? {
        guard let start = try dates.instant(0, of: row), let end = try dates.instant(1, of: row),
            start.nanoseconds == end.nanoseconds
        else { return nil }
        return end.seconds - start.seconds
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        try seconds(row).flatMap { $0.isMultiple(of: unit) ? ShortDecimal(digits: $0 / unit, places: 0) : nil }
    }

    override func estimate(_ row: borrowing Row) throws -> Double? {
        try seconds(row).map { Double($0) / Double(unit) }
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try seconds(row).map { try Arithmetic.divide.apply(.integer($0), .integer(unit)) } ?? general.evaluate(row)
    }
}

extension ByteBuffer {
    /// Makes this the token of a text that needs no escapes. `write` returns its size, or nil if there is none.
    @inline(__always)
    fileprivate func string(room: Int, _ write: (UnsafeMutablePointer<UInt8>) -> Int?) -> RawToken? {
        let token = reserve(room + 2)
        guard let size = write(token + 1) else { return nil }
        (token[0], token[size + 1]) = (.quote, .quote)
        return RawToken(start: token, count: size + 2, mayHaveEscapes: false)
    }
}
