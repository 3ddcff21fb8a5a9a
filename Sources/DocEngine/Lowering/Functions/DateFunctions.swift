import DocBase
import DocCore
import DocLibc
import DocSyntax

extension FunctionDeclaration {
    static let dates: [FunctionDeclaration] = [
        zoned(
            .init("date", "x", optional: ["form", "zone"]),
            #"A date in UTC: from ISO 8601 text, from a number with the form `"unix"`, `"unixms"` or `"apple"`, or from text with a `strptime` pattern. A time with no offset is read in the zone."#,
            #"date("12/06/1998", "%d/%m/%Y")"#, #""1998-06-12T00:00:00Z""#
        ) { arguments, zones in
            guard arguments.count > 1 else { return try arguments.instant(0).requiringRange().utcValue }
            let form = try arguments.text(1).string
            let isPattern = form.utf8.contains(UInt8(ascii: "%"))
            var instant =
                try isPattern
                ? arguments.instant(pattern: form)
                : arguments.epochForm(1, allowsPattern: true).instant(at: arguments.number(0))
            if arguments.count > 2, isPattern, !DatePattern.readsOffset(form) {
                instant.seconds = try zones.instant(showing: instant.seconds, in: arguments.text(2).string)
            }
            return try instant.requiringRange().utcValue
        },
        dated(
            .init("epoch", "d", optional: ["form"]), #"A date as a number in one of those forms; `"unix"` by default."#,
            #"epoch("2001-01-02", "apple")"#, "86400"
        ) { arguments in
            try (arguments.count > 1 ? arguments.epochForm(1) : .unix).count(at: arguments.instant(0))
        },
        .special(.init("now", traits: .givesNow), "The time at which the statement began.", #"now() > "2020""#, "true")
        {
            ConstantNode(Value($0.compiler.context.now.utcText))
        },
        part(.year, "The year, as written.", #"year("2014-12-31T23:30:00-02:00")"#, "2014"),
        part(.month, "The month, from 1.", #"month("2014-07-05")"#, "7"),
        part(.day, "The day of the month.", #"day("2014-07-05")"#, "5"),
        part(.hour, "The hour, as written.", #"hour("2014-07-05T23:25-01:00")"#, "23"),
        part(.minute, "The minute of the hour.", #"minute("2014-07-05T23:25Z")"#, "25"),
        part(.weekday, "The day of the week, from 1 for Monday.", #"weekday("2014-07-05")"#, "6"),
        zoned(
            .init("trunc", "d", "unit", optional: ["zone"], traits: .movesDate),
            "The start of a date's unit. A day or more goes by the date as it is written, or as it is in the zone. A week starts on Monday.",
            #"trunc("2014-07-05T23:25Z", "month")"#, #""2014-07-01T00:00:00Z""#
        ) { arguments, zones in
            let (instant, unit) = (try arguments.instant(0), try arguments.unit(1))
            let offset = arguments.count > 2 ? try zones.offset(of: arguments.text(2), at: instant.seconds) : nil
            guard let start = unit.start(of: instant, atOffset: offset) else { throw Instant.outOfRange }
            return try start.requiringRange().value
        },
        zoned(
            .init("format", "d", "pattern", optional: ["zone"]),
            #"A date as text, by a `strftime` pattern: in its own offset, or in a zone such as `"Asia/Tokyo"`, `"+09:00"` or `"local"`."#,
            #"format("2014-07-05T23:25:04-01:00", "%d %b %H:%M", "UTC")"#, #""06 Jul 00:25""#, body: format),
        dated(
            .init("shift", "d", "n", "unit", traits: .movesDate),
            #"A date moved by n `"seconds"`, `"minutes"`, `"hours"`, `"days"`, `"weeks"`, `"months"` or `"years"`, in the form that it had. A day that the month lacks becomes its last."#,
            #"shift("2020-02-28", 2, "days")"#, #""2020-03-01""#
        ) { arguments in
            var (instant, unit) = (try arguments.instant(0), try arguments.unit(2))
            if unit.isMonths {
                guard let months = try arguments.number(1).scaled(by: unit.size).whole else {
                    throw arguments.unfit(1, needs: "a whole number of months")
                }
                instant = try instant.requiringShift(months: months)
            } else if let count = arguments.second.wholeNumber, count.magnitude < 1_000_000 {
                instant.seconds += count * unit.size
            } else {
                let moved = try EpochForm.unix.instant(at: arguments.number(1).scaled(by: unit.size))
                let (carry, nanoseconds) = (instant.nanoseconds + moved.nanoseconds).flooredDivision(by: 1_000_000_000)
                (instant.seconds, instant.nanoseconds) = (instant.seconds + moved.seconds + carry, nanoseconds)
            }
            _ = try instant.clockInUTC.requiringRange()
            return try instant.requiringRange().value
        },
        dated(
            .init("elapsed", "from", "to", "unit"),
            "The time between two dates, in that unit. Months are those of the calendar, with the rest as a fraction of the next.",
            #"elapsed("2020-02-28", "2020-03-01T12:00Z", "days")"#, "2.5"
        ) { arguments in
            let (start, end) = (try arguments.instant(0), try arguments.instant(1))
            let unit = try arguments.unit(2)
            return try Arithmetic.divide.apply(
                unit.isMonths ? start.months(until: end) : start.seconds(until: end), .integer(unit.size))
        },
    ]

    /// The node that takes usual dates without a `Value`; nil for a call that is not of the usual form.
    private static func shortcut(for name: String, _ arguments: [Node], general: Node) -> Node? {
        let (date, third) = (arguments[0], arguments.dropFirst(2).first)
        return switch (name, arguments.count) {
        case ("date", 1): MovedDateNode(inUTC: date, general: general)
        case ("epoch", 1): ElapsedNode(since1970: date, general: general)
        case ("trunc", _): MovedDateNode(truncating: date, to: arguments[1], in: third, general: general)
        case ("format", _): FormattedDateNode(date, by: arguments[1], in: third, general: general)
        case ("shift", _): MovedDateNode(shifting: date, by: arguments[1], unit: arguments[2], general: general)
        case ("elapsed", _): ElapsedNode(from: date, to: arguments[1], unit: arguments[2], general: general)
        default: DatePart(rawValue: name).map { DatePartNode($0, of: date, general: general) }
        }
    }

    private static func part(
        _ part: DatePart, _ summary: String, _ example: String, _ result: String
    ) -> FunctionDeclaration {
        dated(.init(part.rawValue, "d"), summary, example, result) {
            .integer(part.of(try $0.instant(0)))
        }
    }

    private static func dated(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String,
        body: @escaping @Sendable (Arguments) throws -> Value
    ) -> FunctionDeclaration {
        zoned(signature, summary, example, result) { arguments, _ in try body(arguments) }
    }

    /// A function of a date. Where that is not ISO 8601, the hint has the pattern that fits all such values.
    private static func zoned(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String,
        body: @escaping @Sendable (Arguments, TimeZones) throws -> Value
    ) -> FunctionDeclaration {
        .special(signature, summary, example, result) { call in
            let zones = TimeZones()
            let quick = { shortcut(for: call.name, $0, general: $1) }
            let (node, origin) = try call.applying(shortcut: quick) { try $0.forEachScalar { try body($0, zones) } }
            guard call.compiler.role == .main, call.name != "date" || call.arguments.count == 1 else { return node }
            let advice = DateOrderDoubt(origin: origin, span: call.arguments[0].span)
            call.compiler.context.advise { [span = call.span] error in
                guard error.span?.range == span.range, let value = error.unfit,
                    error.hints.first?.hasPrefix("give its") == true,
                    let conversion = try advice.conversion(of: value)
                else { return }
                error.hints = ["give its pattern: \(conversion)"]
            }
            return node
        }
    }

    private static func format(_ arguments: Arguments, _ zones: TimeZones) throws -> Value {
        let instant = try arguments.instant(0)
        guard try arguments.text(1).contains(UInt8(ascii: "%")) || arguments.text(1).isEmpty else {
            throw arguments.unfit(1, needs: "a strftime pattern", hint: #"write it with %, as in "%Y-%m-%d %H:%M""#)
        }
        let east = arguments.count > 2 ? try zones.offset(of: arguments.text(2), at: instant.seconds) : instant.offset
        if let text = instant.formatted(byNumbersIn: try arguments.text(1), offset: east) { return .string(text) }
        let zone =
            arguments.count > 2
            ? try zones.zone(arguments.text(2).string, at: instant.seconds) : TimeZones.fixed(instant.offset)
        let minutes = abs(zone.offset) / 60
        let offset = (zone.offset < 0 ? "-" : "+") + (minutes / 60 * 100 + minutes % 60).padded(to: 4)
        // strftime has no %f, and takes %s, and on Apple's systems %z, in the process's zone.
        // The final dot tells an empty result from one too long.
        let pattern =
            try arguments.text(1).parts(separatedBy: Bytes("%%")).map { part in
                part.string.substituting("%z", with: offset).substituting("%s", with: String(instant.seconds))
                    .substituting(
                        "%f", with: (instant.nanoseconds / 1000).padded(to: 6))
            }.joined(separator: "%%") + "."
        let room = 256 + pattern.utf8.count * 16
        let text = Bytes(capacity: room) { target in
            dsh_format_time(
                UnsafeMutableRawPointer(target).assumingMemoryBound(to: CChar.self), room, pattern,
                Int64(instant.seconds), zone.offset, zone.name)
        }
        guard !text.isEmpty, !pattern.utf8.contains(0) else {
            throw arguments.unfit(1, needs: "a pattern that gives a short text")
        }
        return Value(text.slice(0..<text.count - 1).string)
    }
}

extension Instant {
    fileprivate func requiringShift(months: Int) throws -> Instant {
        guard let moved = shifted(months: months) else { throw Self.outOfRange }
        return moved
    }

    fileprivate func seconds(until end: Instant) throws -> Value {
        guard nanoseconds != end.nanoseconds else { return .integer(end.seconds - seconds) }
        return try Arithmetic.subtract.apply(EpochForm.unix.count(at: end), EpochForm.unix.count(at: self))
    }

    fileprivate func months(until end: Instant) throws -> Value {
        func isPastEnd(_ instant: Instant) -> Bool {
            (instant.seconds, instant.nanoseconds) > (end.seconds, end.nanoseconds)
        }
        guard !isPastEnd(self) else { return try Arithmetic.subtract.apply(.integer(0), end.months(until: self)) }
        var whole = max(0, (end.localDate.year - localDate.year) * 12 + end.localDate.month - localDate.month + 1)
        while try isPastEnd(requiringShift(months: whole)) { whole -= 1 }
        let (before, after) = (try requiringShift(months: whole), try requiringShift(months: whole + 1))
        return try Arithmetic.add.apply(
            .integer(whole), Arithmetic.divide.apply(before.seconds(until: end), before.seconds(until: after)))
    }

    fileprivate func requiringRange() throws -> Instant {
        guard Self.range.contains(seconds) else { throw Self.outOfRange }
        return self
    }
}

extension Arguments {
    fileprivate func instant(_ index: Int) throws -> Instant {
        if let instant = Instant(self[index]) ?? self[index].text.flatMap(Instant.init(startOf:)) { return instant }
        let hint =
            self[index].numeral != nil
            ? #"say what the number counts: date(x, "unix"), "unixms" or "apple""#
            : "give its pattern to `date`; `help date` shows how"
        throw unfit(index, needs: "an ISO 8601 date", hint: hint)
    }

    fileprivate func instant(pattern: String) throws -> Instant {
        do { return try DatePattern.instant(in: text(0), pattern: pattern) } catch is DatePattern.Mismatch {
            throw unfit(0, needs: "a date of the form \(second.brief)")
        }
    }

    fileprivate func epochForm(_ index: Int, allowsPattern: Bool = false) throws -> EpochForm {
        guard let form = self[index].string.flatMap(EpochForm.init) else {
            throw unfit(
                index, needs: #"the form "unix", "unixms" or "apple""#,
                hint: allowsPattern ? #"a pattern for text is written with %, as in "%Y-%m-%d""# : nil)
        }
        return form
    }

    fileprivate func unit(_ index: Int) throws -> TimeUnit {
        if let text = self[index].text, let unit = TimeUnit(text) { return unit }
        let name = Inflection.singular(of: self[index].string ?? "")
        guard let unit = TimeUnit.named.first(where: { $0.key == name })?.value else {
            throw unfit(index, needs: "the unit " + TimeUnit.named.map { "\"\($0.key)s\"" }.listed("or", limit: 10))
        }
        return unit
    }
}
