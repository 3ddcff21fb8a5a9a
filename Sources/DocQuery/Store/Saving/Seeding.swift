import DocBase
import DocCore
import DocEngine
import DocSource
import DocSyntax

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Fills a collection that does not exist, or that `create` has made before its seed.
extension Connection {
    func seed(_ name: String, data: Data) throws {
        try seed(name) { ("$documents", ["documents": try documents(in: data, for: name)]) }
    }

    func seed(_ name: String, from place: String) throws {
        try seed(name) {
            let (_, statement, pipeline) = try parse(query: "from $source")
            let whole = try withVariables(["source": Value(place)]) {
                try session.keepResult(of: pipeline, in: statement).value
            }
            // As in data, the documents may be a list of the collection's name within an object.
            if whole.isObject, let list = whole[name], list.isList { return ("$documents", ["documents": list]) }
            if whole.isObject { try Self.requireDocument(whole, for: name) }
            return ("from $source", ["source": Value(place)])
        }
    }

    /// A single value is one document, unless it is no object, or looks like an envelope around others.
    private static func requireDocument(_ whole: Value, for name: String?) throws {
        let holdsOthers =
            whole.members?.contains { ($1.elements?.first ?? ($0.string == name ? $1 : .null)).isObject } ?? true
        guard holdsOthers, whole["id"] == nil, whole["_id"] == nil else { return }
        throw Diagnostic(
            "the seed is \(whole.described), and has no list\(name.map { " called \($0)" } ?? "")",
            hint: "give a list, or an object that has one under the collection's name")
    }

    /// An empty collection looks like one that the user has emptied. So where `create` has made it and its seed has failed, the
    /// migration record says that the seed is still due.
    func recordFailedSeeds() {
        for name in failedSeeds.intersection(session.catalog.untouchedNames) {
            failedSeeds.remove(name)
            // The task may have been cancelled.
            session.monitor.reset()
            try? run("migrate \(Value(Self.recordNames(for: name).failed).json.string) {}", variables: [:])
        }
    }

    private static func recordNames(for name: String) -> (failed: String, done: String) {
        ("the seed of \(name) has failed", "the seed of \(name)")
    }

    /// `supply` gives an expression for the documents, and its variables.
    private func seed(_ name: String, supply: () throws -> (text: String, variables: [String: Value])) throws {
        expect(collection: name)
        let (failed, done) = Self.recordNames(for: name)
        let isUntouched = session.catalog.untouchedNames.contains(name)
        let (exists, isDue) = try session.inquire(about: name) { snapshot in
            let applied = try snapshot.migrationNames()
            return (try snapshot.catalog.find(name) != nil, applied.contains(failed) && !applied.contains(done))
        }
        guard !exists || isUntouched || isDue else { return }
        do {
            let (text, variables) = try supply()
            let statement = "@\(Names.quoted(name)) seed \(exists ? "" : "once ")\(text)"
            try run(isDue ? "migrate \(Value(done).json.string) { \(statement) }" : statement, variables: variables)
            failedSeeds.remove(name)
        } catch let error where !(error is NeedsFetch) {
            failedSeeds.insert(name)
            recordFailedSeeds()
            throw error
        }
    }

    /// The documents in JSON text: a list, JSON Lines, or an object that has a list of the collection's name.
    func documents(in data: Data, for name: String?) throws -> Value {
        guard !data.allSatisfy(" \t\r\n".utf8.contains) else {
            throw Diagnostic("the data is empty, and holds no JSON", cause: .malformedData)
        }
        let file = session.catalog.file(named: "the data", holding: Bytes(Array(data)))
        let path = try name.flatMap { name in try file.listNames().first { $0 == name }.map { [$0] } } ?? []
        var documents: [Value] = []
        let table = try file.table(at: path, keying: .byID)
        try table?.read { row in
            documents.append(row.value.kept())
            return true
        }
        if table?.isSingle == true, let whole = documents.first { try Self.requireDocument(whole, for: name) }
        return .list(documents)
    }
}
