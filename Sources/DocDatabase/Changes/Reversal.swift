import DocBase
import DocCore
import DocSource

/// Takes a recorded transaction back, from its last step to its first.
///
/// Each row must be as its step left it, and no foreign key may carry the reversal on to a row that the step did not change.
struct Reversal {
    private typealias Block = RowJournal.Block

    let record: any RecordedRows
    let backend: any Backend
    let ledger: Ledger

    func run() throws {
        let steps = try checkedSteps()
        do {
            for blocks in steps {
                switch blocks.first(where: { !$0.isCascade })?.change ?? .deleted {
                case .inserted: for block in blocks.reversed() { try remove(block) }
                case .updated: try restoreUpdates(blocks)
                case .deleted:
                    try reinsert(blocks.filter { $0.change == .deleted })
                    for block in blocks where block.change == .updated {
                        try store(of: block).restore(allRows(of: block))
                    }
                }
            }
        } catch let failure as Diagnostic where failure.obstacle == .rule {
            throw RowsHaveChanged("the rows have changed since, so that they do not fit any more (\(failure.message))")
        }
    }

    /// For a dry run, which can try only the first step.
    func rehearse() throws {
        for block in try checkedSteps().first ?? [] where block.change != .deleted { _ = try allRows(of: block) }
    }

    /// The last one first.
    private func checkedSteps() throws -> [[Block]] {
        for block in record.blocks {
            guard let store = try ledger.findStore(named: block.table), store.layout == block.layout,
                store.hindrance(to: block.change) == nil
            else { throw RowsHaveChanged("the table \(block.table) has been changed or removed since") }
            // Without a key, a row that is there may be a twin of the recorded one.
            guard store.hasKey || !record.isUnsure else { throw changed(store) }
        }
        return Dictionary(grouping: record.blocks, by: \.step).sorted { $0.key > $1.key }.map(\.value)
    }

    private func store(of block: Block) throws -> any RowStore {
        try ledger.work.monitor.check()
        return try ledger.store(named: block.table)
    }

    private func changed(_ store: any RowStore) -> RowsHaveChanged {
        RowsHaveChanged("a row of \(store.name) has been changed or removed since")
    }

    /// The last one first, with nil for one that is no longer as the step left it.
    private func rows(of block: Block) throws -> [RowChange?] {
        let rows = Array(try record.rows(of: block).reversed())
        return zip(rows, try store(of: block).locate(rows.map(\.new))).map { row, identity in
            identity.map { RowChange(identity: $0, old: row.old, new: row.new) }
        }
    }

    private func allRows(of block: Block) throws -> [RowChange] {
        try rows(of: block).map {
            guard let row = $0 else { throw changed(try store(of: block)) }
            return row
        }
    }

    private func newReferrers(_ effects: [(effect: Ledger.Effect, count: Int?)]) -> RowsHaveChanged {
        RowsHaveChanged(
            "the rows that refer to its own have changed since, and the database would have \(Ledger.describe(effects))"
        )
    }

    private func remove(_ block: Block) throws {
        let (store, rows, cascade) = (try store(of: block), try allRows(of: block), Cascade(in: ledger, records: false))
        for row in rows { cascade.delete(row.identity, image: row.new, from: store) }
        try cascade.finish()
        guard cascade.effects.isEmpty else { throw newReferrers(cascade.effects) }
        try store.remove(rows.map(\.identity))
    }

    private func restoreUpdates(_ blocks: [Block]) throws {
        let own = Array(blocks.filter { !$0.isCascade }.reversed())
        guard try own.contains(where: { try store(of: $0).links.contains { $0.onUpdate != .none } }) else {
            for block in own { try store(of: block).restore(allRows(of: block)) }
            return
        }
        let cascade = Cascade(in: ledger, records: false)
        var recorded: [String: [Fingerprint: Value]] = [:]
        for block in blocks {
            for row in try allRows(of: block) {
                recorded[block.table, default: [:]][Fingerprint(row.identity)] = row.old
                if !block.isCascade {
                    cascade.update(
                        RowChange(identity: row.identity, old: row.new, new: row.old), in: try store(of: block))
                }
            }
        }
        try cascade.finish()
        guard cascade.effects.allSatisfy({ $0.count != nil }),
            cascade.changedRows.allSatisfy({ recorded[$0.storedName]?[Fingerprint($1.identity)] != nil })
        else { throw newReferrers(cascade.effects) }
        // The foreign keys take most of their own changes back. So what is no longer found is checked at the end.
        for block in own + blocks.filter(\.isCascade) {
            try store(of: block).restore(rows(of: block).compactMap { $0 })
        }
        // A foreign key spells a value as its target does, where the row may have had `1.00` for `1`.
        for (store, change) in cascade.changedRows {
            guard let old = recorded[store.storedName]?[Fingerprint(change.identity)],
                !Equality.exact.holds(old, change.new),
                let identity = try store.locate([change.new])[0]
            else { continue }
            try store.restore([RowChange(identity: identity, old: old, new: change.new)])
        }
        for block in blocks
        where try store(of: block).locate(record.rows(of: block).map(\.old)).contains(where: { $0 == nil }) {
            throw RowsHaveChanged("the foreign keys of \(try store(of: block).name) do not lead back to its old rows")
        }
    }

    /// Rows come after those that they refer to. Tables that refer to each other, or to themselves, are filled at once.
    private func reinsert(_ blocks: [Block]) throws {
        var waiting = blocks
        while !waiting.isEmpty {
            let tables = Set(waiting.map(\.table))
            let ready = try waiting.filter { try tables.isDisjoint(with: store(of: $0).parents) }
            for group in ready.isEmpty ? [waiting] : ready.map({ [$0] }) {
                try backend.reinsert(group.map { (try store(of: $0), try record.rows(of: $0).map(\.old)) })
            }
            waiting = ready.isEmpty ? [] : waiting.filter { block in !ready.contains { $0.range == block.range } }
        }
    }
}
