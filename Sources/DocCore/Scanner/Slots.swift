import CDocScan

/// Where the value of one wanted field lies in its document. Empty if the document lacks the field.
package struct Slot: BitwiseCopyable {
    private var offset: UInt32 = 0
    private var countAndFlag: UInt32 = 0

    init() {}

    init(offset: Int, count: Int, mayHaveEscapes: Bool) {
        self.offset = UInt32(truncatingIfNeeded: offset)
        countAndFlag = UInt32(truncatingIfNeeded: count) &<< 1 | (mayHaveEscapes ? 1 : 0)
    }

    @inline(__always)
    fileprivate func token(in document: BytePointer) -> RawToken? {
        guard countAndFlag != 0 else { return nil }
        return RawToken(
            start: document + Int(offset), count: Int(countAndFlag &>> 1), mayHaveEscapes: countAndFlag & 1 == 1)
    }
}

/// The slots that the scanner filled for one document, borrowed from its chunk.
package struct Slots {
    package let document: BytePointer
    package let first: UnsafePointer<Slot>

    @inline(__always)
    package func token(_ index: Int) -> RawToken? {
        first[index].token(in: document)
    }

    @inline(__always)
    package subscript(index: Int) -> Value? {
        token(index)?.value
    }
}

/// Tells which of the wanted fields a member's name is.
struct FieldMatcher: ~Copyable {
    let count: Int
    private let owned: [Bytes]
    private let names: UnsafeMutablePointer<(start: BytePointer, count: Int)>
    /// One bit for each length, modulo 64, that a wanted name has.
    private let lengths: UInt64

    init(_ fields: [String]) {
        let owned = fields.map { Bytes($0) }
        names = .allocate(capacity: owned.count)
        for (index, name) in owned.enumerated() { names[index] = (name.start, name.count) }
        lengths = owned.reduce(0) { $0 | 1 &<< UInt64($1.count) }
        count = owned.count
        self.owned = owned
    }

    deinit {
        names.deallocate()
    }

    /// The field's index, or -1.
    @inline(__always)
    func index(ofName name: BytePointer, count length: Int, isEscaped: Bool) -> Int {
        if isEscaped { return index(ofEscapedName: Bytes(borrowing: name, count: length)) }
        guard lengths &>> UInt64(truncatingIfNeeded: length) & 1 == 1 else { return -1 }
        var index = 0
        while index < count {
            if names[index].count == length, dsh_same_bytes(names[index].start, name, length) { return index }
            index &+= 1
        }
        return -1
    }

    @inline(never)
    private func index(ofEscapedName name: Bytes) -> Int {
        owned.firstIndex(of: Escapes.decode(name)) ?? -1
    }
}
