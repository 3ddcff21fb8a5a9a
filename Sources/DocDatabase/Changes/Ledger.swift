import DocBase
import DocCore
import DocSource

/// Keeps account of a transaction's writes: their rows for `undo`, and their cascades for the summary.
package final class Ledger {
    struct Effect: Hashable {
        let verb: String
        let table: String
    }

    package let journal: RowJournal
    let work: DatabaseWork
    private let backend: any Backend
    private var stores: [String: any RowStore] = [:]
    private var effects: [(effect: Effect, count: Int?)] = []
    /// Whether a trigger may run for the writes that are being put together.
    var meetsTrigger: Bool = false
    /// By stored names, the rows that the statement has deleted so far. Only a dry run would still find them.
    var pretendedGone: [String: Set<Fingerprint>] = [:]

    init(of backend: any Backend, work: DatabaseWork) {
        (self.backend, self.work, journal) = (backend, work, RowJournal(options: work.options))
    }

    /// Nil if there is none of that name.
    package func findStore(named name: String) throws -> (any RowStore)? {
        if stores[name] == nil { stores[name] = try backend.store(named: name) }
        return stores[name]
    }

    package func store(named name: String) throws -> any RowStore {
        guard let store = try findStore(named: name) else {
            throw Diagnostic("the table \(name) has gone", cause: .database)
        }
        return store
    }

    func forgetStores() { stores = [:] }

    /// Notes what keeps a change from being undone.
    package func admit(_ change: RowJournal.Change, to store: any RowStore) {
        switch store.hindrance(to: change) {
        case .trigger:
            journal.giveUp(because: "\(store.name) has a trigger or a rule")
            meetsTrigger = true
        case .holdsNoRows(let noun): journal.giveUp(because: "\(store.name) is \(noun)")
        case nil: break
        }
    }

    package func record(old: Value, new: Value, in store: any RowStore, isCascade: Bool = false) {
        journal.add(old: old, new: new, table: store.storedName, layout: store.layout, isCascade: isCascade)
    }

    /// A count of nil is one that cannot be known.
    func note(_ effect: Effect, count: Int?) {
        guard let known = effects.firstIndex(where: { $0.effect == effect }) else {
            return effects.append((effect, count))
        }
        effects[known].count = count.map { $0 + (effects[known].count ?? 0) }
    }

    var cascadedCount: Int { effects.reduce(0) { $0 + ($1.count ?? 0) } }

    static func describe(_ effects: [(effect: Effect, count: Int?)]) -> String {
        effects.map { "\($0.verb) \($1?.counted("row") ?? "any rows that are hidden from you") \($0.table)" }.listed()
    }

    func takeEffects() -> [String] {
        defer { (effects, pretendedGone) = ([], [:]) }
        return effects.isEmpty ? [] : ["the database's own rules " + Self.describe(effects)]
    }
}
