import DocBase
import DocCore
import DocOutput
import DocSyntax

/// What the prompt shows below a statement that is being typed.
extension Session {
    private static var previewSeconds: Int { 5 }

    /// The first results as lines that fit that room, or for a write the count of what it reaches. It is empty if
    /// the text is no whole query, needs more than local files, or has stopped being wanted.
    package func preview(of text: String, width: Int, height: Int, while isWanted: @escaping @Sendable () -> Bool)
        -> [String]
    {
        guard showsPreviews, height >= 4 else { return [] }
        (catalog.isGlancing, catalog.isPreviewing) = (true, true)
        defer { (catalog.isGlancing, catalog.isPreviewing) = (false, false) }
        let lines = monitor.lasting(while: isWanted) {
            monitor.limiting(toSeconds: Self.previewSeconds) {
                try? catalog.peeking {
                    guard case let statements = try parse(Script(name: "", text: text)), statements.count == 1,
                        case .pipeline(let pipeline) = statements[0].kind
                    else { return [String]() }
                    return try quietly(statements[0]) {
                        try preview(of: pipeline, width: width, height: height, by: $0)
                    }
                }
            }
        }
        return (lines ?? []).prefix(height).map { Display.cut($0, to: width) }
    }

    /// Reads as a statement does, but says nothing and looks into no doubt.
    private func quietly<Result>(_ statement: Statement, _ body: (Compiler) throws -> Result) throws -> Result {
        let context = Context(
            catalog: catalog, variables: variables, expressions: statement.expressions, checksWholeFiles: false)
        context.ignoresDoubts = true
        defer {
            context.close()
            catalog.forgetSources()
            monitor.largeValues.removeAll()
        }
        return try monitor.metering { try body(Compiler(context)) }
    }

    private func preview(of pipeline: Pipeline, width: Int, height: Int, by compiler: Compiler) throws -> [String] {
        if let stage = pipeline.effect, stage.writes {
            if case .add = stage.kind { return [] }
            let count = try compiler.value(of: pipeline.reading.counted.expression).wholeNumber ?? 0
            return ["`\(stage.name)` would reach \(count.counted(pipeline.wildcard == nil ? "document" : "value"))"]
        }
        let rowLimit = height - 3
        let page = try BrowsedQuery(pipeline.reading, in: self).page(from: 0, limit: rowLimit + 1, by: compiler)
        var style = OutputStyle()
        (style.width, style.height) = (width, height)
        switch page.form {
        case .document:
            return DetailView(style: style).text(of: page.entries[0].value, hasFooter: false).parts(separatedBy: "\n")
        case .members, .list:
            guard !page.entries.isEmpty else { return ["no rows"] }
            let rows = page.entries.prefix(rowLimit).map(\.row)
            return TableGrid.lines(of: rows, width: width, featuring: ResultColumns(of: pipeline).featured)
                + [page.entries.count > rowLimit ? "…" : rows.count.counted("row")]
        }
    }
}
