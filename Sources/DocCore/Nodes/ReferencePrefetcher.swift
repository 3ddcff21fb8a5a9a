/// Asks for the parts of an index that a chunk's references will need, before its rows are worked on.
///
/// A lookup waits twice for main memory. Asked for together, those reads overlap.
package final class ReferencePrefetcher: LeafTest {
    package let slot: Int
    private let resolver: ReferenceResolver
    private var hashes: [UInt64] = []
    private var lookupsBefore: Int = 0
    private var chunksToSkip: Int = 0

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

    package func prepare(for chunk: Chunk) throws {
        guard let reader = resolver.reader, reader.outgrowsCache else { return }
        // Behind a test that few rows pass, most of it would be in vain.
        if (resolver.lookupCount - lookupsBefore) * 4 < hashes.count { chunksToSkip = 32 }
        lookupsBefore = resolver.lookupCount
        hashes.removeAll(keepingCapacity: true)
        chunksToSkip -= 1
        guard chunksToSkip < 0 else { return }
        for index in chunk.extents.indices {
            if let token = chunk.slots(ofEntry: index).token(slot) { _ = try acceptsAny(in: token) }
        }
        reader.prefetch(hashes)
    }
}
