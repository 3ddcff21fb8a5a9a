import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// `index` and `unindex`.
extension Session {
    package func index(_ field: FieldName, in statement: Statement) throws {
        guard try !setDatabaseIndex(on: field, isWanted: true, in: statement) else { return }
        guard !transactions.isOpen else {
            throw Diagnostic("an index is made of what is saved, so not inside a transaction")
        }
        let summary = try perform(statement) { compiler in
            let collection = try placing(field.span) { try catalog.collection(named: field.collection) }
            guard IndexFolder.canIndex(collection) else {
                throw Diagnostic(
                    "only a list in a plain JSON file can be indexed, and \(collection.label) is none", at: field.span)
            }
            try checkPath(of: field, in: statement, compiler: compiler)
            guard !options.isDryRun else { return "indexed \(field.span.text)" }
            let count = try IndexFolder(options: options).build(on: LookupKey(path: field.path), of: collection)
            return "indexed \(count.counted("value")) of \(field.span.text)"
        }
        transactions.report(summary)
    }

    /// False, with nothing done, unless the collection is in a database.
    private func setDatabaseIndex(on written: FieldName, isWanted: Bool, in statement: Statement) throws -> Bool {
        guard catalog.reachesDatabases,
            try perform(statement, { _ in try catalog.find(catalog.qualified(written).collection)?.isQueried == true })
        else { return false }
        try perform(statement, writes: true) { _ in
            let field = try catalog.qualified(written)
            let collection = try catalog.collection(named: field.collection)
            guard let database = collection.source as? any Database else { return }
            try database.prepareToWrite()
            try catalog.databases.work.claim(database)
            try transactions.dryRun.print(
                requests: database.setIndex(on: field.path, of: collection.table, isWanted: isWanted))
        }
        transactions.report((isWanted ? "indexed " : "dropped the index on ") + written.span.text)
        return true
    }

    func unindex(_ field: FieldName, in statement: Statement) throws {
        guard try !setDatabaseIndex(on: field, isWanted: false, in: statement) else { return }
        try perform(statement) { _ in
            let collection = try placing(field.span) { try catalog.collection(named: field.collection) }
            guard
                IndexFolder(options: options).remove(
                    on: LookupKey(path: field.path), of: collection, isDryRun: options.isDryRun)
            else {
                throw Diagnostic("there is no index on \(field.span.text)", hint: "`index` lists them")
            }
        }
        transactions.report("dropped the index on \(field.span.text)")
    }
}
