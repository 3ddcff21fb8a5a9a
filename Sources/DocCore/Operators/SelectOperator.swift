/// Makes an object of each row. Where it can, it writes the object's text, which takes no memory of its own.
package final class SelectOperator: Pipe {
    private let names: [Bytes]
    private let nodes: NodeList
    /// What stands before each value, such as `,"name":`.
    private let labels: ByteBuffer = ByteBuffer()
    private var labelEnds: FlatArray<Int> = FlatArray()
    private var valueStarts: FlatArray<Int>
    /// Set where the objects go straight into the output.
    private let lines: TextBatcher?
    private let text: ByteBuffer
    private let writer: JSONWriter
    private var isPrinted: Bool = false
    private var size: SizeCheck = SizeCheck()
    private var result: Row = Row(.null)

    /// The names differ, and there is at least one.
    package init(names: [String], nodes: [Node], next: Operator) {
        self.names = names.map { Bytes($0) }
        self.nodes = NodeList(nodes)
        labelEnds.append(0)
        for name in self.names {
            labels.append(labels.count == 0 ? UInt8.openBrace : UInt8.comma)
            Escapes.writeString(name, to: labels)
            labels.append(UInt8.colon)
            labelEnds.append(labels.count)
        }
        valueStarts = FlatArray(repeating: 0, count: nodes.count)
        lines = (next as? TextBatcher).flatMap { $0.takesLines ? $0 : nil }
        text = lines?.text ?? ByteBuffer()
        writer = JSONWriter(to: text)
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        isPrinted = next.readsOnlyText
        try next.start(form == .text ? .single : form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let isLine = lines != nil
        if !isLine { text.truncate() }
        for index in 0..<nodes.count {
            text.append(
                Bytes(borrowing: labels.start + labelEnds[index], count: labelEnds[index &+ 1] &- labelEnds[index]))
            valueStarts[index] = text.count
            let token = try nodes.token(index, of: row)
            if let token, isLine ? token.startsWithDigit || token.plainText != nil : token.count <= Limits.copiedBytes {
                text.append(token.bytes)
            } else if token == nil, let short = try nodes.with(index, { try $0.computedNumber(row) }) {
                text.append(short)
            } else if let members = try write(index, of: row) {
                return try next.push(row.with(size.passing(.object(members))))
            }
        }
        text.append(UInt8.closeBrace)
        if let lines { return try lines.endLine() }
        (result.value, result.place) = (.rawObject(text.borrowed), row.place)
        if row.context != nil || result.context != nil { result.context = row.context }
        return try next.push(result)
    }

    /// Gives the whole object instead, if that value would lose something as text, or is better shared.
    @inline(never)
    private func write(_ index: Int, of row: borrowing Row) throws -> Members? {
        let value = try nodes.with(index) { try $0.evaluate(row) }
        if isPrinted || (value.isSpelledExactly && (value.rawContainer ?? value.text)?.count ?? 0 <= Limits.copiedBytes)
        {
            // Stored text keeps its typed scalars only if it is copied as it is.
            if !isPrinted, let stored = value.rawContainer { text.append(stored) } else { writer.write(value) }
            return nil
        }
        let written = (0..<index).map { earlier in
            let end = valueStarts[earlier + 1] - (labelEnds[earlier + 2] - labelEnds[earlier + 1])
            return Value(token: text.borrowed.slice(valueStarts[earlier]..<end))
        }
        let rest = try (index + 1..<nodes.count).map { try nodes.with($0) { try $0.evaluate(row) } }
        return Members(distinct: Array(zip(names, written + [value] + rest)))
    }
}
