import DocBase

/// A list that is written out, or an object whose names are. Where its parts are stored values, it has a token.
package final class ContainerNode: Node {
    let parts: [Node]
    private let operands: NodeList
    /// Nil for a list. They differ.
    private let names: [Bytes]?
    /// The text before each part, and then the closing bracket.
    private var labels: FlatArray<RawToken> = FlatArray()
    private let ownedLabels: [Bytes]
    private let span: ScriptSpan
    private let text: ByteBuffer = ByteBuffer()
    private var size: SizeCheck = SizeCheck()

    package init(_ parts: [Node], named names: [Bytes]?, at span: ScriptSpan) {
        (self.parts, self.names, self.span) = (parts, names, span)
        operands = NodeList(parts)
        let (opener, closer) = names == nil ? ("[", "]") : ("{", "}")
        ownedLabels =
            parts.indices.map { index in
                let label = ByteBuffer()
                label.append(index == 0 ? opener : ",")
                if let names {
                    Escapes.writeString(names[index], to: label)
                    label.append(UInt8.colon)
                }
                return label.bytes()
            } + [Bytes(parts.isEmpty ? opener + closer : closer)]
        for label in ownedLabels { labels.append(RawToken(label)) }
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        let text = text
        text.truncate()
        for index in 0..<operands.count {
            text.append(labels[index].bytes)
            if let token = try operands.token(index, of: row) {
                // A text this short cannot nest too deeply.
                guard text.count &+ token.count < Limits.dataNesting &* 2 else { return nil }
                text.append(token.bytes)
            } else if let short = try operands.with(index, { try $0.computedNumber(row) }) {
                text.append(short)
            } else {
                return nil
            }
        }
        text.append(labels[operands.count].bytes)
        return RawToken(text.borrowed)
    }

    package override func short(_ row: borrowing Row) -> ShortDecimal? { nil }
    override func instant(_ row: borrowing Row) -> Instant? { nil }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        do {
            guard let names else { return try size.passing(.list(parts.evaluate(row))) }
            let members = try names.indices.map { index in
                (name: names[index], value: try operands.with(index) { try $0.evaluate(row) })
            }
            return try size.passing(.object(Members(distinct: members)))
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
    }
}

/// A string with `\(…)` in it.
package final class InterpolationNode: Node {
    private let parts: NodeList
    private let span: ScriptSpan
    private let text: ByteBuffer = ByteBuffer()

    package init(_ parts: [Node], at span: ScriptSpan) {
        self.parts = NodeList(parts)
        self.span = span
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        let (text, start) = (text, text.count)
        defer { if start == 0 { text.release() } else { text.truncate(to: start) } }
        do {
            for index in 0..<parts.count {
                let part =
                    switch try parts.with(index, { try $0.glance(row) }) {
                    case .string(let own), .number(let own): own
                    case let value: value.writtenText
                    }
                try Limits.requireRoom(forText: text.count - start + part.count)
                text.append(part)
            }
            return .string(text.borrowed(from: start).copied())
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
    }
}

/// `least` or `greatest`, which picks among short numbers by itself. `general` is the same call.
package final class ExtremeNode: Node {
    private let operands: NodeList
    private let sign: Int
    private let general: Node

    package init(of operands: [Node], takesLeast: Bool, general: Node) {
        self.operands = NodeList(operands)
        (sign, self.general) = (takesLeast ? -1 : 1, general)
    }

    /// Of equal ones, the first.
    private func best(in row: borrowing Row) throws -> (index: Int, number: ShortDecimal)? {
        var best: (index: Int, number: ShortDecimal)?
        for index in 0..<operands.count {
            guard let number = try operands.short(index, of: row) else { return nil }
            if best.map({ number.compare(to: $0.number) &* sign > 0 }) ?? true { best = (index, number) }
        }
        return best
    }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? { try best(in: row)?.number }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        guard let index = try best(in: row)?.index else { return try general.evaluate(row) }
        return try operands.with(index) { try $0.evaluate(row) }
    }
}
