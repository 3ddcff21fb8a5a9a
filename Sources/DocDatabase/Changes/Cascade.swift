import DocCore
import DocSource

/// Follows foreign keys from the rows of one write to all that the database will change along with them. It only reads,
/// and comes before the write.
final class Cascade {
    private struct Key: Hashable {
        let table: String
        let row: Fingerprint
    }

    private struct Revision {
        let store: any RowStore
        var change: RowChange
        let isCascade: Bool
        /// The positions of the foreign keys that have passed this change on.
        var usedLinks: Set<Int> = []
    }

    private static let batchSize: Int = 20_000

    private let ledger: Ledger
    private let records: Bool
    private var gone: [String: Set<Fingerprint>]
    /// Deleted rows whose referrers have yet to be looked for, as lists of identities that lack their last bracket.
    private var deleted: [(store: any RowStore, identities: ByteBuffer, count: Int)] = []
    private var revisions: [Revision] = []
    private var positions: [Key: Int] = [:]
    /// The positions of the revisions whose referrers have yet to be looked for.
    private var revised: [Int] = []
    private(set) var effects: [(effect: Ledger.Effect, count: Int?)] = []

    /// With `records`, the rows go into the journal.
    init(in ledger: Ledger, records: Bool) {
        (self.ledger, self.records, gone) = (ledger, records, ledger.pretendedGone)
        if records { ledger.journal.beginStep() }
    }

    private var isDryRun: Bool { ledger.work.options.isDryRun }

    /// The rows that a foreign key changes, and that stay.
    var changedRows: [(store: any RowStore, change: RowChange)] {
        revisions.filter { $0.isCascade && !isGone($0.change.identity, from: $0.store) }.map {
            ($0.store, $0.change)
        }
    }

    private func isGone(_ identity: Value, from store: any RowStore) -> Bool {
        gone[store.storedName]?.contains(Fingerprint(identity)) == true
    }

    // MARK: The write's own rows

    func delete(_ identity: Value, image: Value, from store: any RowStore, isCascade: Bool = false) {
        let leadsOn = store.links.contains { $0.onDelete != .none }
        // Only a row that a foreign key can lead to is worth remembering.
        if isCascade || (!store.parents.isEmpty && (leadsOn || isDryRun)) {
            guard gone[store.storedName, default: []].insert(Fingerprint(identity)).inserted else { return }
        }
        if records { ledger.record(old: image, new: .null, in: store, isCascade: isCascade) }
        if isCascade { note("deleted", in: store) }
        guard leadsOn else { return }
        if deleted.last.map({ $0.store !== store || $0.count == Self.batchSize }) ?? true {
            deleted.append((store, ByteBuffer(), 0))
        }
        let last = deleted.count - 1
        deleted[last].identities.append(deleted[last].count == 0 ? "[" : ",")
        deleted[last].identities.append(identity.rawContainer ?? identity.json)
        deleted[last].count += 1
    }

    func update(_ change: RowChange, in store: any RowStore) {
        let moves = { (link: Link) in Self.differs(change, in: link.columns, of: store) }
        // In a real run, a row that has been given another parent is no longer found under its old one.
        if isDryRun, store.links.contains(where: { $0.child == store.storedName && moves($0) }) {
            ledger.pretendedGone[store.storedName, default: []].insert(Fingerprint(change.identity))
        }
        guard store.links.contains(where: { $0.onUpdate != .none }) else {
            if records { ledger.record(old: change.old, new: change.new, in: store) }
            return
        }
        positions[Key(table: store.storedName, row: Fingerprint(change.identity))] = revisions.count
        revised.append(revisions.count)
        revisions.append(Revision(store: store, change: change, isCascade: false))
    }

    // MARK: Following

    func finish() throws {
        while let (store, text, _) = deleted.popLast() {
            text.append("]")
            try followDeletion(of: Value(token: text.bytes()).asList, from: store)
        }
        while let first = revised.first, case let store = revisions[first].store {
            let batch = revised.filter { revisions[$0].store === store }
            revised.removeAll { revisions[$0].store === store }
            try followUpdate(of: batch, in: store)
        }
        for revision in revisions where !isGone(revision.change.identity, from: revision.store) {
            if revision.isCascade { note("changed", in: revision.store) }
            guard records else { continue }
            ledger.record(
                old: revision.change.old, new: revision.change.new, in: revision.store, isCascade: revision.isCascade)
        }
        if isDryRun { ledger.pretendedGone.merge(gone) { $0.union($1) } }
    }

    /// Nil if its rows cannot all be seen.
    private func child(of link: Link) throws -> (any RowStore)? {
        try ledger.work.monitor.check()
        let child = try ledger.store(named: link.child)
        guard child.hidesRows else { return child }
        if records {
            ledger.journal.giveUp(because: "a foreign key reaches rows of \(child.name) that you cannot read")
        }
        let effect = Ledger.Effect(verb: "changed", table: "in " + child.name)
        if !effects.contains(where: { $0.effect == effect }) { effects.append((effect, nil)) }
        return nil
    }

    private func followDeletion(of identities: [Value], from store: any RowStore) throws {
        for link in store.links where link.onDelete != .none {
            guard let child = try child(of: link) else { continue }
            let cells = try resetCells(link.resetColumns, of: child, by: link.onDelete)
            try store.forEachReferrer(to: identities, in: child, by: link) { _, identity, image in
                guard link.onDelete != .cascade else {
                    return delete(identity, image: image, from: child, isCascade: true)
                }
                revise(identity, image: image, in: child, setting: link.resetColumns, to: cells)
            }
        }
    }

    private func followUpdate(of batch: [Int], in store: any RowStore) throws {
        for (number, link) in store.links.enumerated() where link.onUpdate != .none {
            let targets = link.targets.compactMap(store.columns.firstIndex)
            guard targets.count == link.targets.count else {
                if records {
                    ledger.journal.giveUp(because: "a foreign key refers to a generated column of \(store.name)")
                }
                continue
            }
            let moved = batch.filter {
                !isGone(revisions[$0].change.identity, from: store)
                    && Self.differs(revisions[$0].change, in: link.targets, of: store)
                    && revisions[$0].usedLinks.insert(number).inserted
            }
            guard !moved.isEmpty, let child = try child(of: link) else { continue }
            let reset = try resetCells(link.columns, of: child, by: link.onUpdate)
            try store.forEachReferrer(to: moved.map { revisions[$0].change.identity }, in: child, by: link) {
                parent, identity, image in
                let new = revisions[moved[parent]].change.new.asList
                revise(
                    identity, image: image, in: child, setting: link.columns,
                    to: link.onUpdate == .cascade ? targets.map { new[$0] } : reset)
            }
        }
    }

    private func resetCells(_ columns: [String], of store: any RowStore, by action: Link.Action) throws -> [Value] {
        try columns.map { action == .setDefault ? try store.defaultCell(of: $0) : .null }
    }

    private func revise(
        _ identity: Value, image: Value, in store: any RowStore, setting columns: [String], to cells: [Value]
    ) {
        let key = Key(table: store.storedName, row: Fingerprint(identity))
        let position = positions[key] ?? revisions.count
        if position == revisions.count {
            positions[key] = position
            revisions.append(
                Revision(store: store, change: RowChange(identity: identity, old: image, new: image), isCascade: true))
        }
        var new = revisions[position].change.new.asList
        for (column, cell) in zip(columns, cells) { store.columns.firstIndex(of: column).map { new[$0] = cell } }
        revisions[position].change.new = .list(new)
        revised.append(position)
    }

    private static func differs(_ change: RowChange, in columns: [String], of store: any RowStore) -> Bool {
        let (old, new) = (change.old.asList, change.new.asList)
        return columns.compactMap(store.columns.firstIndex).contains {
            !store.isSameKey(old[$0], new[$0], in: store.columns[$0])
        }
    }

    private func note(_ verb: String, in store: any RowStore) {
        if let known = effects.lastIndex(where: {
            $0.effect.verb == verb && $0.effect.table.utf8.dropFirst(3).elementsEqual(store.name.utf8)
        }) {
            effects[known].count = effects[known].count.map { $0 + 1 }
            return
        }
        effects.append((Ledger.Effect(verb: verb, table: "in " + store.name), 1))
        if records { ledger.admit(verb == "deleted" ? .deleted : .updated, to: store) }
    }
}
