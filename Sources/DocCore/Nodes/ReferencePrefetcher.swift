/// Asks for the parts of an index that the next rows' references will need, before those are worked on.
///
/// A lookup waits twice for main memory. Asked for together, those reads overlap.
package final class ReferencePrefetcher: LeafTest {
    /// The rows that it looks at in one go. Far more, and the processor has forgotten their pages by their turn.
    static var reach: Int { 128 }

    package let slot: Int
    private let resolver: ReferenceResolver
    private var hashes: [UInt64] = []
    private var lookupsBefore: Int = 0
    private var turnsToSkip: Int = 0

    /// The references lie in that slot.
    package init(slot: Int, resolver: ReferenceResolver) {
        self.slot = slot
        self.resolver = resolver
    }

    override func accepts(_ leaf: RawToken) -> Bool { accepts(member: resolver.key(in: leaf)) }

    override var soughtMember: Bytes? { resolver.keyMember }

    override func accepts(member key: RawToken) -> Bool {
        hashes.append(Hashing.hash(token: key))
        return false
    }

    package func prepare(for chunk: Chunk, from first: Int) throws {
        guard let reader = resolver.reader, reader.outgrowsCache else { return }
        // Behind a test that few rows pass, most of it would be in vain.
        if (resolver.lookupCount - lookupsBefore) * 4 < hashes.count { turnsToSkip = 128 }
        lookupsBefore = resolver.lookupCount
        hashes.removeAll(keepingCapacity: true)
        turnsToSkip -= 1
        guard turnsToSkip < 0 else { return }
        for index in first..<min(first + Self.reach, chunk.extents.count) {
            if let token = chunk.slots(ofEntry: index).token(slot) { _ = try acceptsAny(in: token) }
        }
        reader.prefetch(hashes)
    }
}
