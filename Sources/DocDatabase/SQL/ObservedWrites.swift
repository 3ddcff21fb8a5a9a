import DocBase
import DocCore
import DocSource

/// Deletions and updates, which record their rows and count their cascades before they are sent.
extension SQLTable {
    func deletion(_ changes: Changes, from stores: [any RowStore]) -> Write {
        func forEachBatch(_ visit: ([Value], _ isFirst: Bool) throws -> Void) throws {
            for start in stride(from: 0, to: changes.deletedCount, by: Self.batchSize) {
                try changes.ledger.work.monitor.report(
                    "deleting from \(name)", done: start, of: changes.deletedCount, .documents)
                try visit(
                    (start..<min(changes.deletedCount, start + Self.batchSize)).map(changes.deletedIdentity), start == 0
                )
            }
        }
        let deletion = Write {
            var texts: [String] = []
            try? forEachBatch { texts.append(try self.deletion(of: $0, isFirst: $1).text()) }
            return texts.joined(separator: "\n")
        } send: {
            try forEachBatch { _ = try self.deletion(of: $0, isFirst: $1).send() }
            return []
        }
        return observed(deletion, as: .deleted, of: changes, in: stores) { [self] cascade, store in
            try forEachBatch { identities, _ in
                try forEachImage(of: identities.map { ($0, 0, []) }, setting: [], in: store) {
                    cascade.delete($0.identity, image: $0.old, from: store)
                }
            }
        }
    }

    func updates(
        _ updates: [(update: Changes.Update, fields: [(name: Bytes, value: Value?)])], of changes: Changes,
        in stores: [any RowStore]
    ) throws -> [Write] {
        var (order, groups): ([[Bytes]], [[Bytes]: [RowUpdate]]) = ([], [:])
        for (update, fields) in updates where !fields.isEmpty {
            let columns = fields.map(\.name)
            if groups[columns] == nil { order.append(columns) }
            groups[columns, default: []].append((update.identity, update.ordinal, fields.map { $0.value ?? .null }))
        }
        return try order.flatMap { key in
            let (columns, all) = (key.map(\.string), groups[key] ?? [])
            // A store does not know of a column that is yet to be added.
            let stores = stores.filter { Set($0.columns).isSuperset(of: columns) }
            return try stride(from: 0, to: all.count, by: Self.batchSize).flatMap { start in
                let rows = Array(all.dropFirst(start).prefix(Self.batchSize))
                var writes = try update(columns, in: rows, takeStored: changes.takeUpdated)
                writes[0] = observed(writes[0], as: .updated, of: changes, in: stores) { [self] cascade, store in
                    try forEachImage(of: rows, setting: columns, in: store) { cascade.update($0, in: store) }
                }
                return writes
            }
        }
    }

    /// `start` gives a store's rows to the cascade.
    private func observed(
        _ write: Write, as change: RowJournal.Change, of changes: Changes, in stores: [any RowStore],
        start: @escaping (Cascade, any RowStore) throws -> Void
    ) -> Write {
        let ledger = changes.ledger
        for store in stores { ledger.admit(change, to: store) }
        func observe() throws {
            let cascade = Cascade(in: ledger, records: true)
            for store in stores
            where ledger.journal.isRecording || ledger.work.options.isDryRun
                || store.links.contains(where: { (change == .deleted ? $0.onDelete : $0.onUpdate) != .none })
            {
                if case .holdsNoRows = store.hindrance(to: change) { continue }
                try start(cascade, store)
            }
            try cascade.finish()
            guard !changes.refusesCascades || cascade.effects.isEmpty else {
                throw Diagnostic(
                    "with the old rows of \(name), a foreign key would also have \(Ledger.describe(cascade.effects))",
                    hint: "if that is meant, write `upsert` and `delete`", cause: .database, obstacle: .rule)
            }
            for (effect, count) in cascade.effects { ledger.note(effect, count: count) }
        }
        var observed = Write(text: write.text) {
            try observe()
            return try write.send()
        }
        observed.rehearse = observe
        return observed
    }
}
