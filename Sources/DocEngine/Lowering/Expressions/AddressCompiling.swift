import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

extension Compiler {
    /// Gives the address that `load` or `from` names, and the name that it has by itself.
    func compileAddress(_ clause: SourceClause, in scope: Scope) throws -> (borrowing Row) throws -> (
        address: Address, name: String
    ) {
        if case .collection(let name) = clause.location.kind,
            FileEnding(of: name).isReadable || (try? catalog.find(name))?.table.isSingle != true
        {
            throw Diagnostic(
                "a file or URL is named by a string", at: clause.location.span,
                hint:
                    "write \"\(FileEnding(of: name).isReadable ? name : name + ".json")\" in quotes; a collection needs no `from` or `load`: \(name) where …"
            )
        }
        if case .path(let root, let steps) = clause.location.kind, case .collection = root.kind,
            steps.last?.fieldName.map(FileFormat.readableEndings.contains) == true
        {
            throw Diagnostic(
                "a file or URL is named by a string", at: clause.location.span,
                hint: "write \"\(clause.location.span.text)\" in quotes")
        }
        let nodes = try clause.expressions.map { try node($0, in: scope) }
        let catalog = catalog
        return { row in
            let values = try nodes.evaluate(row)
            guard let location = values[0].string else {
                throw Diagnostic(
                    "a file or URL is named by a string, not \(values[0].described)", at: clause.location.span)
            }
            let options = try zip(clause.parameters + clause.headers, values.dropFirst()).map { option, value in
                guard !value.isNull, !value.isList, !value.isObject else {
                    let hint = option.value.readsEnvironment ? "is the environment variable set?" : nil
                    throw Diagnostic(
                        "the value for `\(option.name)` is \(value.isNull ? "null" : "no text")", at: option.value.span,
                        hint: hint)
                }
                return SourceOption(name: option.name, value: value.plainText.string)
            }
            return try placing(clause.location.span) {
                try catalog.address(
                    of: location, clause: clause, parameters: Array(options.prefix(clause.parameters.count)),
                    headers: Array(options.dropFirst(clause.parameters.count)))
            }
        }
    }
}
