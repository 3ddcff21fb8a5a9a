import DocBase
import DocCore
import DocFiles
import DocOutput
import DocSource
import DocSyntax

/// `export` and `download`, which write files that are not collections.
extension Session {
    func export(
        _ pipeline: Pipeline, to file: Expression, overwrites: Bool, isHeadless: Bool, keepsResult: Bool,
        compiler: Compiler
    ) throws -> (summary: String, result: Value) {
        let path = try compiler.text(of: file, what: "a file's path")
        let ending = FileEnding(of: path)
        if ending.format == nil, Catalog.databaseEndings.contains(Paths.suffix(of: path)),
            !options.databaseDrivers.isEmpty
        {
            return try exportDatabase(pipeline, to: path, overwrites: overwrites, compiler: compiler)
        }
        guard let format = ending.format?.printer else {
            let endings =
                FileFormat.all.filter { $0.printer != nil }.flatMap(\.endings).map { "." + $0 }
                + (options.databaseDrivers.isEmpty ? [] : [".sqlite"])
            throw Diagnostic(
                "the extension of \(Value(path).brief) names no format that can be written", at: file.span,
                hint: "use \(endings.listed("or", limit: 20)); .gz or .zst may follow")
        }
        guard !isHeadless || ending.format?.hasCells == true else {
            throw Diagnostic("`headless` is for .csv and .tsv")
        }
        let plan = try PlanLowering(compiler).lower(pipeline, in: Scope())
        _ = try destination(path, overwrites: overwrites)
        let spool = Spool()
        var style = OutputStyle()
        (style.isVerbatim, style.isHeadless) = (options.isVerbatim, isHeadless)
        let printer = ResultPrinter(format: format, style: style, monitor: monitor, write: spool.append)
        let output = ResultRelay(printer, keepsResult: keepsResult, limit: .max)
        output.sink.expect(ResultColumns(of: pipeline, listName: FileEnding(of: Paths.name(of: path)).stem))
        try plan.runner(into: output.input)(.none)
        try output.sink.finish()
        let text = try spool.finish()
        var reading = Reading(format: ending.format?.name)
        reading.isHeadless = isHeadless
        for warning in try printer.writtenTable?.misreadings(
            of: text, named: path, reading: reading, options: options, monitor: monitor) ?? []
        {
            compiler.context.warn(warning)
        }
        let name = try produce(
            ending.compression?.compress(text, monitor: monitor) ?? text, at: path, overwrites: overwrites)
        return ("exported \(output.count.counted("row")) to \(name)", output.keptResult ?? .null)
    }

    /// The database is made in a temporary folder, and then saved as any other export is.
    private func exportDatabase(_ pipeline: Pipeline, to path: String, overwrites: Bool, compiler: Compiler) throws -> (
        summary: String, result: Value
    ) {
        _ = try destination(path, overwrites: overwrites)
        let resolved = workspace.resolve(path)
        if let companion = ["-wal", "-journal"].first(where: { FileStatus(path: resolved + $0) != nil }) {
            throw Diagnostic(
                "\(path)\(companion) is there, and would damage a new \(path)",
                hint: "close the program that has the database open, or choose another name")
        }
        let documents = try Mutator(compiler: compiler, wantsDocuments: false, isInTransaction: false).documents(
            of: pipeline
        ).map(\.value)
        let home = try Planner(compiler).collection(for: pipeline.source, keying: .byID)
        let name = home?.table.path.last ?? home?.name ?? FileEnding(of: path).stem
        let content = try catalog.databases.fileHolding(documents, as: name)
        return (
            "exported \(documents.count.counted("row")) to \(try produce(content, at: path, overwrites: overwrites)), as the table \(name)",
            .list(documents)
        )
    }

    func download(_ url: Expression, to file: Expression, overwrites: Bool, in statement: Statement) throws {
        let summary = try perform(statement, writes: true) { compiler in
            let (address, path) = (
                try compiler.text(of: url, what: "a URL"), try compiler.text(of: file, what: "a file's path")
            )
            try compiler.context.settleDoubts(isFatal: true)
            let source = try placing(url.span) { try catalog.remote.address(of: address) }
            let name = try destination(path, overwrites: overwrites).name
            guard !options.isDryRun else {
                try transactions.dryRun.print(requests: ["GET \(source.shown) > \(name)"])
                return "downloaded \(name)"
            }
            let content = try catalog.remote.content(at: source)
            return "downloaded \(content.count.byteSize) to \(try produce(content, at: path, overwrites: overwrites))"
        }
        transactions.report(summary)
    }

    private func destination(_ path: String, overwrites: Bool) throws -> WorkingFile {
        let resolved = workspace.resolve(path)
        guard !catalog.readPaths.contains(resolved), !catalog.databases.isOpen(at: resolved) else {
            throw Diagnostic(
                "\(path) has been read as a collection, so it cannot be written over",
                hint: "to change a collection, use `replace`; or choose another name")
        }
        for (name, _) in catalog.declarations.schemas {
            let isGuarded = catalog.possibleLocations(of: name.collection).contains {
                if case .files(let pattern, _) = $0 {
                    FilePattern(text: pattern).mayMatch(resolved)
                } else {
                    $0.filePath == resolved
                }
            }
            guard isGuarded else { continue }
            throw Diagnostic(
                "\(path) belongs to \(name.collection), whose schema a whole new file would get past",
                hint: "to change a collection, use `replace`; or choose another name")
        }
        guard FileStatus(path: Paths.folder(of: resolved))?.isFolder == true else {
            throw Diagnostic("cannot write \(path): there is no folder \(Paths.folder(of: path))")
        }
        let file = try workspace.file(at: resolved)
        guard overwrites || !file.exists else {
            throw Diagnostic("\(path) exists already", hint: "add `overwrite` to replace it")
        }
        return file
    }

    private func produce(_ content: any ByteContent, at path: String, overwrites: Bool) throws -> String {
        let file = try destination(path, overwrites: overwrites)
        try catalog.databases.work.claim(nil)
        try file.replace(with: content, isProduct: true)
        return file.name
    }
}
