import CDocScan

/// Remembers the text that led up to each member's value: comma, white space, name and colon.
///
/// Documents mostly repeat their neighbours' members. Where the same bytes come again at the same kind of
/// place, they are as valid as before, so one comparison takes the place of scanning them.
struct MemberGuesses: ~Copyable {
    struct Guess {
        fileprivate var text: (UInt64, UInt64, UInt64, UInt64, UInt64, UInt64) = (0, 0, 0, 0, 0, 0)
        fileprivate(set) var count: Int = 0
        /// Which wanted field the member is, or -1.
        fileprivate(set) var field: Int32 = -1
        /// Whether members of its value are wanted too.
        fileprivate(set) var isParent: Bool = false
    }

    typealias Place = UnsafeMutablePointer<Guess>

    private let guesses: Place

    /// For documents that have that many inner objects with wanted members.
    init(objectCount: Int) {
        guesses = .allocate(capacity: 256 + objectCount * 32)
        guesses.initialize(repeating: Guess(), count: 256 + objectCount * 32)
    }

    deinit {
        guesses.deallocate()
    }

    /// The text before a first member starts with `{`, so no later member ever shares its place.
    @_transparent
    func place(ofMember ordinal: Int, in object: Int) -> Place {
        guesses + (object == 0 ? min(ordinal, 127) : 224 &+ object &* 32 &+ min(ordinal, 31))
    }

    /// For an object `depth` brackets deep in the value of the document's member `holder`.
    @_transparent
    func place(ofMember ordinal: Int, depth: Int, holder: Int) -> Place {
        guesses + (128 &+ ((holder &* 3 &+ depth) & 15) &* 8 &+ min(ordinal, 7))
    }
}

extension UnsafeMutablePointer<MemberGuesses.Guess> {
    /// The position after the remembered text, if that is what stands here.
    @_transparent
    package func match(at position: BytePointer) -> BytePointer? {
        let (text, count) = (UnsafeRawPointer(self).assumingMemoryBound(to: UInt8.self), pointee.count)
        return count > 0 && dsh_same_bytes(text, position, count) ? position + count : nil
    }

    @inline(__always)
    package func remember(from start: BytePointer, to value: BytePointer, field: Int, isParent: Bool = false) {
        // Text that runs into the window's end may be the start of a longer comment.
        let count = value - start <= 48 && value.pointee != 0 ? value - start : 0
        dsh_copy_loosely(UnsafeMutableRawPointer(self).assumingMemoryBound(to: UInt8.self), start, count)
        (pointee.count, pointee.field, pointee.isParent) = (count, Int32(truncatingIfNeeded: field), isParent)
    }
}
