import DocBase
import DocCore
import DocFiles
import DocSyntax

extension Session {
    /// Removes the copies of data that docshell keeps outside the store.
    func forget(in statement: Statement) throws {
        guard try transactions.looking({ try catalog.address(of: "forget") }) == nil else {
            let pipeline = Pipeline(source: Expression(.collection("forget"), statement.span))
            return try runPipeline(pipeline, of: Statement(kind: .pipeline(pipeline), span: statement.span))
        }
        guard !isInTransaction else { throw Diagnostic("`forget` cannot be part of a transaction") }
        let counts = try perform(statement, writes: true) { _ in
            let own = Set(catalog.names(readLimit: 0).compactMap(\.location.filePath))
            let indexes = IndexFolder(options: options).paths {
                own.contains($0) || Paths.isInside($0, workspace.folder)
            }
            let replies = CacheFolder.paths(in: options.cacheFolder.map { Paths.join($0, "http") })
            return try [(workspace.history.allPaths, "undo record"), (indexes, "index"), (replies, "cached reply")].map
            { paths, noun in
                if !options.isDryRun { try CacheFolder.remove(paths) }
                return paths.count.counted(noun)
            }
        }
        transactions.report("removed \(counts.listed())")
    }
}
