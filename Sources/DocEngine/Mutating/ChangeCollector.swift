import DocBase
import DocCore
import DocSource

/// Turns the rows that reach a writing stage into mutations.
final class ChangeCollector {
    private let mutator: Mutator
    private let span: ScriptSpan
    /// After `follow`, the collection is known only once a row has come.
    private let findCollection: () throws -> Dataset
    private var target: (keys: KeyChanges, batch: any MutationBatch)?
    /// Set where a wildcard has led to the rows.
    var deletesMembers: Bool = false
    private(set) var matchedCount: Int = 0
    private(set) var changedCount: Int = 0
    private(set) var documents: [Value] = []
    /// Of their places; -1 for a part of a document.
    private var ordinals: [Int] = []

    init(mutator: Mutator, span: ScriptSpan, findCollection: @escaping () throws -> Dataset) {
        self.mutator = mutator
        self.span = span
        self.findCollection = findCollection
    }

    /// With no revision, the row is deleted.
    func take(_ row: borrowing Row, revision: (borrowing Row) throws -> Revision?) throws {
        do {
            let (keys, batch) = try target ?? begin()
            matchedCount += 1
            var new: Value?
            if let revision = try revision(row) {
                new = try batch.update(row, by: revision)
                if new != nil { changedCount += 1 }
            } else {
                try delete(row, keys: keys, by: batch)
                changedCount += 1
            }
            guard mutator.wantsDocuments else { return }
            documents.append((new ?? row.value).kept())
            ordinals.append(row.context?.part == nil ? row.place.ordinal : -1)
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
    }

    private func begin() throws -> (keys: KeyChanges, batch: any MutationBatch) {
        let keys = try KeyChanges(in: findCollection(), mutator: mutator)
        let batch = try mutator.beginMutations(of: keys.collection)
        batch.review = keys.review
        if mutator.wantsDocuments { batch.wantRevisedBack() }
        target = (keys, batch)
        return (keys, batch)
    }

    private func delete(_ row: borrowing Row, keys: KeyChanges, by batch: any MutationBatch) throws {
        if let part = row.context?.part {
            guard part.holder?.isList == true || deletesMembers else {
                throw Diagnostic(
                    "\(row.value.brief) is a member, not an element of a list", hint: "remove a member with `unset`")
            }
        } else {
            guard !keys.collection.table.isSingle else {
                throw Diagnostic(
                    "\(keys.collection.label) holds a single value, which cannot be deleted",
                    hint: "remove its fields with `unset`")
            }
            try keys.noteDeletion(of: row)
        }
        try batch.delete(row)
    }

    /// Stages the mutations. Returns their collection, if any row came.
    func commit(restating restated: RestatedValues = RestatedValues()) throws -> Dataset? {
        try mutator.context.settleDoubts(isFatal: true)
        guard let (keys, batch) = target else { return nil }
        try batch.noteRestated(restated)
        try batch.finish()
        try keys.requireUnique()
        if case let revised = try mutator.stage(batch).revised, !revised.isEmpty {
            documents = zip(ordinals, documents).map { revised[$0] ?? $1 }
        }
        try keys.finish()
        return keys.collection
    }
}
