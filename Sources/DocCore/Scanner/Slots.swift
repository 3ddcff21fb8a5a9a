import CDocScan

/// A field that is to have a slot.
package struct SlotField: Equatable, Sendable, ExpressibleByStringLiteral {
    package let name: String
    /// The slot of the object that it is a member of; nil for the document. Not every source fills the slots of such
    /// inner fields, so an empty one says only that the field has to be searched for.
    package let parent: Int?

    package init(_ name: String, in parent: Int? = nil) {
        (self.name, self.parent) = (name, parent)
    }

    package init(stringLiteral name: String) { self.init(name) }

    /// Names are the same only if their bytes are.
    package static func == (left: SlotField, right: SlotField) -> Bool {
        left.parent == right.parent && left.name.utf8.elementsEqual(right.name.utf8)
    }
}

extension [SlotField] {
    /// Of those that are the document's own members.
    package var topNames: [String] { compactMap { $0.parent == nil ? $0.name : nil } }
}

/// Where the value of one wanted field lies in its document. Empty if the document lacks the field.
package struct Slot: BitwiseCopyable {
    private var offset: UInt32 = 0
    private var countAndFlag: UInt32 = 0

    init() {}

    init(offset: Int, count: Int, mayHaveEscapes: Bool) {
        self.offset = UInt32(truncatingIfNeeded: offset)
        countAndFlag = UInt32(truncatingIfNeeded: count) &<< 1 | (mayHaveEscapes ? 1 : 0)
    }

    @inline(__always) var isEmpty: Bool { countAndFlag == 0 }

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
    struct Field: BitwiseCopyable {
        fileprivate let name: RawToken
        /// The object that it is a member of, and the one that its value may be. The document is object 0, and the
        /// others are those with wanted members.
        let holder: Int
        let object: Int
    }

    /// Besides the document.
    let objectCount: Int
    let fields: FlatArray<Field>
    private let owned: [Bytes]
    /// One bit for each length, modulo 64, that a wanted name has.
    private let lengths: UInt64

    init(_ wanted: [SlotField]) {
        let (names, parents) = (
            wanted.map { Bytes($0.name) }, wanted.indices.filter { slot in wanted.contains { $0.parent == slot } }
        )
        func object(_ slot: Int?) -> Int { slot.flatMap(parents.firstIndex).map { $0 + 1 } ?? 0 }
        var fields = FlatArray<Field>()
        for (slot, field) in wanted.enumerated() {
            fields.append(Field(name: RawToken(names[slot]), holder: object(field.parent), object: object(slot)))
        }
        self.fields = fields
        (owned, objectCount, lengths) = (names, parents.count, names.reduce(0) { $0 | 1 &<< UInt64($1.count) })
    }

    @inline(__always) var count: Int { fields.count }

    func emptySlots(within parent: Int, among slots: UnsafeMutablePointer<Slot>) {
        for index in 0..<count where fields[index].holder == fields[parent].object {
            slots[index] = Slot()
            if fields[index].object != 0 { emptySlots(within: index, among: slots) }
        }
    }

    /// The field's index, or -1.
    @inline(__always)
    func index(ofName name: BytePointer, count length: Int, isEscaped: Bool, in holder: Int) -> Int {
        let written = Bytes(borrowing: name, count: length)
        return isEscaped ? index(ofEscaped: written, in: holder) : index(of: written, in: holder)
    }

    @inline(__always)
    private func index(of name: Bytes, in holder: Int) -> Int {
        guard lengths &>> UInt64(truncatingIfNeeded: name.count) & 1 == 1 else { return -1 }
        for index in 0..<count where fields[index].holder == holder && fields[index].name.bytes == name { return index }
        return -1
    }

    @inline(never)
    private func index(ofEscaped name: Bytes, in holder: Int) -> Int { index(of: Escapes.decode(name), in: holder) }
}

/// Gives slots to documents that have been held.
final class SlotReader {
    private let fields: FieldMatcher
    private var scanner: Scanner
    private let slots: FlatArray<Slot>

    init(_ wanted: [SlotField]) {
        let matcher = FieldMatcher(wanted)
        scanner = Scanner(isStrict: false, for: matcher)
        fields = matcher
        slots = FlatArray(repeating: Slot(), count: wanted.count)
    }

    /// Valid until the next call. Nil unless it is a stored object.
    func slots(of document: Value) -> Slots? {
        guard case .rawObject(let text) = document else { return nil }
        for index in 0..<slots.count { slots[index] = Slot() }
        return scanner.skipObject(text.start, depth: 0, fields: fields, slots: slots.start).map { _ in
            Slots(document: text.start, first: slots.start)
        }
    }
}
