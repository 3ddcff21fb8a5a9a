/// Turns values and rows into plain bytes, which can be held without counting references, and written to a
/// temporary file. Nothing is lost, not even a quotient's further digits. The bytes mean nothing to another process.
///
/// What is large and may be shared among many rows is *pinned*: it stays where it is, and the bytes hold its address.
final class Packer {
    private enum Tag: UInt8, BitwiseCopyable {
        case null, no, yes, integer, decimal, number, string, token, list, object, pinned
    }

    private final class Pinned {
        let value: Value

        init(_ value: Value) {
            self.value = value
        }
    }

    private static var pinSize: Int { 64 << 10 }

    /// They must outlive the bytes.
    var pins: [AnyObject] = []

    @inline(__always)
    static func pack(_ token: RawToken, to output: ByteBuffer) {
        pack(.token, token.bytes, to: output)
    }

    @inline(__always)
    private static func pack(_ tag: Tag, _ text: Bytes, to output: ByteBuffer) {
        output.append(plain: tag)
        output.append(plain: UInt32(truncatingIfNeeded: text.count))
        output.append(text)
    }

    func pack(_ value: Value, to output: ByteBuffer) {
        let start = output.count
        guard !Self.pack(value, to: output, until: start + Self.pinSize) else { return }
        output.truncate(to: start)
        output.append(plain: Tag.pinned)
        pin(Pinned(value.kept()), in: output)
    }

    private func pin(_ object: AnyObject, in output: ByteBuffer) {
        if pins.last !== object { pins.append(object) }
        output.append(plain: Unmanaged.passUnretained(object).toOpaque())
    }

    /// False if what it shares would take the output past the limit.
    @discardableResult
    static func pack(_ value: Value, to output: ByteBuffer, until limit: Int = .max) -> Bool {
        switch value {
        case .null: output.append(plain: Tag.null)
        case .bool(let truth): output.append(plain: truth ? Tag.yes : Tag.no)
        case .integer(let integer):
            output.append(plain: Tag.integer)
            output.append(plain: integer)
        case .decimal(let number):
            output.append(plain: Tag.decimal)
            output.append(plain: number)
        case .number(let text), .string(let text), .rawList(let text), .rawObject(let text):
            guard text.isBorrowed || output.count + text.count <= limit else { return false }
            pack(value.kind == .number ? .number : value.kind == .string ? .string : .token, text, to: output)
        case .typed(let scalar): pack(.token, scalar.token, to: output)
        case .list where !value.mayBeVisited, .object where !value.mayBeVisited: output.append(plain: Tag.null)
        case .list(let elements):
            guard output.count + elements.count * 8 <= limit else { return false }
            output.append(plain: Tag.list)
            output.append(plain: elements.count)
            return elements.allSatisfy { pack($0, to: output, until: limit) }
        case .object(let members):
            guard output.count + members.count * 8 <= limit else { return false }
            output.append(plain: Tag.object)
            output.append(plain: members.count)
            return members.allSatisfy { name, value in
                pack(.string, name, to: output)
                return pack(value, to: output, until: limit)
            }
        }
        return true
    }

    /// The text of a packed value that is stored text.
    @inline(__always)
    static func token(at start: BytePointer) -> RawToken? {
        var position = start
        return position.take(Tag.self) == .token ? RawToken(position.takeCounted()) : nil
    }

    /// It borrows from the bytes.
    static func takeValue(_ position: inout BytePointer) -> Value {
        switch position.take(Tag.self) {
        case .null: .null
        case .no: .bool(false)
        case .yes: .bool(true)
        case .integer: .integer(position.take(Int.self))
        case .decimal: .decimal(position.take(Number.self))
        case .number: .number(position.takeCounted())
        case .string: .string(position.takeCounted())
        case .token: Value(token: position.takeCounted())
        case .list: .list((0..<position.take(Int.self)).map { _ in takeValue(&position) })
        case .object:
            .object(
                Members(
                    distinct: (0..<position.take(Int.self)).map { _ in
                        (takeValue(&position).plainText, takeValue(&position))
                    }))
        case .pinned: Unmanaged<Pinned>.fromOpaque(position.take(UnsafeRawPointer.self)).takeUnretainedValue().value
        }
    }

    /// All that one packed value takes up.
    @inline(__always)
    static func bytes(at start: BytePointer) -> Bytes {
        var end = start
        if let token = token(at: start) { end = token.start + token.count } else { _ = takeValue(&end) }
        return Bytes(borrowing: start, count: end - start)
    }

    static func value(at start: BytePointer) -> Value {
        var position = start
        return takeValue(&position)
    }

    // MARK: Rows

    /// All of a row but its value, which is to follow. Its ordinal comes first, so that it can be changed in place.
    @inline(__always)
    func packSurroundings(of row: borrowing Row, to output: ByteBuffer) {
        let extent = row.place.extent
        output.append(plain: row.place.ordinal)
        output.append(plain: extent.start)
        output.append(plain: UInt32(truncatingIfNeeded: extent.start &- extent.lead))
        output.append(plain: UInt32(truncatingIfNeeded: extent.end &- extent.start))
        if row.context == nil { output.append(plain: Tag.null) } else { pack(row.context, to: output) }
    }

    private func pack(_ context: RowContext?, to output: ByteBuffer) {
        guard let context, context.holder != nil || context.part != nil else {
            return pack(context?.name.map { .string($0.borrowed) } ?? .null, to: output)
        }
        output.append(plain: Tag.pinned)
        pin(context, in: output)
    }

    func pack(_ row: borrowing Row, to output: ByteBuffer) {
        packSurroundings(of: row, to: output)
        pack(row.value, to: output)
    }

    /// It borrows from the bytes.
    @inline(__always)
    static func row(at start: BytePointer) -> Row {
        var position = start
        let (ordinal, offset) = (position.take(Int.self), position.take(Int.self))
        let (before, size) = (Int(position.take(UInt32.self)), Int(position.take(UInt32.self)))
        let place = Place(ordinal: ordinal, extent: Extent(lead: offset &- before, start: offset, end: offset &+ size))
        let context: RowContext? =
            switch position.take(Tag.self) {
            case .pinned: Unmanaged<RowContext>.fromOpaque(position.take(UnsafeRawPointer.self)).takeUnretainedValue()
            case .string: RowContext(name: position.takeCounted().copied())
            default: nil
            }
        return Row(token(at: position)?.value ?? value(at: position), place: place, context: context)
    }
}
