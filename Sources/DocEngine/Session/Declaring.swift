import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Statements that name collections and say what is known of them.
extension Session {
    private static let storeFile: String = "store.dsh"

    package func declare(_ written: Statement, checksNames: Bool = true) throws {
        let statement = try qualified(written)
        let fields: [FieldName]
        switch statement.kind {
        case .define(let field, _): fields = [field]
        case .key(let parts): fields = parts
        case .function(let function): return catalog.declarations.define(function)
        case .relate(let source, let target, _): fields = [source, target]
        case .constrain(let collection, _): fields = [collection]
        default: return
        }
        // A declaration may come before its collection is made, so only a likely misspelling is remarked on.
        for field in fields
        where checksNames
            && catalog.possibleLocations(of: field.collection).allSatisfy({ $0.filePath != nil })
        {
            try perform(statement) { compiler in
                guard try catalog.address(of: field.collection) == nil else {
                    return try checkPath(of: field, in: statement, compiler: compiler)
                }
                guard let near = field.collection.nearest(among: catalog.names().map(\.name)) else { return }
                throw Diagnostic(
                    "there is no collection `\(field.collection)`", at: field.span,
                    hint: "did you mean `\(near)`? If not, `create` it first")
            }
        }
        switch statement.kind {
        case .define(let field, let expression): catalog.declarations.define(field, as: expression)
        case .constrain(let collection, let expression):
            let schema =
                try expression.literal.flatMap { checksNames ? nil : $0 }
                ?? perform(statement) { compiler in
                    let schema = try compiler.value(of: expression)
                    _ = try placing(expression.span) { try catalog.schema(schema) }
                    return schema
                }
            catalog.declarations.declare(schema: schema, of: collection)
        case .key(let field): catalog.declarations.declare(key: field)
        case .relate(let source, let target, let rules):
            catalog.declarations.declare(Declarations.DeclaredRelation(source: source, target: target, rules: rules))
        default: break
        }
    }

    /// With the tables of databases under their full names.
    private func qualified(_ statement: Statement) throws -> Statement {
        guard catalog.reachesDatabases else { return statement }
        func withField(_ written: FieldName) throws -> FieldName {
            let field = try catalog.qualified(written)
            guard !field.path.isEmpty else {
                throw Diagnostic("a field is missing after the table's name", at: field.span)
            }
            return field
        }
        let kind = try perform(
            statement, writes: false,
            { _ -> Statement.Kind in
                switch statement.kind {
                case .define(let field, let expression): return .define(try withField(field), expression)
                case .key(let parts): return .key(try parts.map(withField))
                case .relate(let source, let target, let rules):
                    return .relate(try withField(source), to: try catalog.qualified(target), rules)
                default: return statement.kind
                }
            })
        return Statement(kind: kind, span: statement.span)
    }

    /// A key or relation on a misspelt field would quietly guard nothing.
    func checkPath(of field: FieldName, in statement: Statement, compiler: Compiler) throws {
        if case .define = statement.kind { return }
        guard !field.path.isEmpty, let collection = try catalog.find(field.collection),
            !collection.table.isKeyed || field.path != ["id"]
        else { return }
        try compiler.fieldDoubt(field, in: collection, severity: .warning)?.raise(onWorker: false)
    }

    package func load(_ clause: SourceClause, in statement: Statement) throws {
        let (address, name) = try perform(statement) { try $0.compileAddress(clause, in: Scope())(.none) }
        try placing(clause.location.span) { try noteIfMissing(address) }
        catalog.load(address, as: name, sharesMembers: clause.name == nil && clause.path.isEmpty && !clause.isKeyed)
    }

    /// `seed` and `create` make a loaded file, so its absence is an error only where neither can follow.
    func noteIfMissing(_ address: Address) throws {
        if case .files = address.location {
            defer { catalog.forgetSources() }
            _ = try catalog.source(at: address.location)
        }
        if options.isInteractive, address.location.databaseAddress != nil {
            _ = try transactions.glancing { try catalog.source(at: address.location).listNames() }
        }
        let databasePath = address.location.databaseAddress.flatMap { $0.place.includes("://") ? nil : $0.place }
        guard let path = address.filePath ?? databasePath, FileStatus(path: path) == nil,
            workspace.pinned[path]?.exists != true
        else {
            return
        }
        guard mayCreateLoadedFiles else { throw Catalog.noSuchFile(workspace.name(of: path), at: path) }
        if options.isInteractive {
            host.summarize("\(workspace.name(of: path)) does not exist yet; `seed` or `create` makes it")
        }
    }

    func reload(_ name: String?, in statement: Statement) throws {
        guard let name else { return catalog.remote.forget() }
        let locations = catalog.possibleLocations(of: name)
        if locations.isEmpty { try perform(statement) { _ in _ = try catalog.collection(named: name) } }
        for address in locations.compactMap(\.remoteAddress) { catalog.remote.forget(address) }
    }

    /// Reads the store's `store.dsh`, if it has one. All of it is checked before any of it counts.
    package func readStoreFile() throws {
        let path = Paths.join(workspace.folder, Self.storeFile)
        guard let status = FileStatus(path: path) else { return }
        guard status.isRegular else { throw Diagnostic("\(Self.storeFile) is not a regular file") }
        let statements = try parseWhole([Script.read(path: path, name: Self.storeFile, monitor: monitor)])
        for statement in statements { try requireHarmless(statement) }
        for statement in statements {
            guard case .load(let clause) = statement.kind, let place = clause.location.literal?.string else {
                try declare(statement, checksNames: false)
                continue
            }
            let (address, name) = try placing(statement.span) { try catalog.address(of: place, clause: clause) }
            catalog.load(address, as: name, sharesMembers: clause.name == nil && clause.path.isEmpty && !clause.isKeyed)
        }
    }

    private func liesInStore(_ location: Location) throws -> Bool {
        func isInside(_ path: String) -> Bool {
            Paths.isInside(path, workspace.folder) && !path.parts(separatedBy: "/").contains("..")
        }
        guard case .files(let pattern, _) = location else { return location.filePath.map(isInside) == true }
        return try isInside(pattern)
            && FilePattern(text: pattern).matches(monitor: monitor).allSatisfy { isInside(Paths.resolved($0.path)) }
    }

    private func namesFileInStore(_ expression: Expression) throws -> Bool {
        guard let place = expression.literal?.string, !place.includes("://") else { return false }
        return try liesInStore(catalog.store.location(ofPath: place))
            && workspace.allowsLinks(
                in: Paths.join(workspace.folder, place.hasPrefix("./") ? String(place.dropFirst(2)) : place))
    }

    /// Entering a folder must never write, fetch or reveal anything.
    private func requireHarmless(_ statement: Statement) throws {
        func refuse(_ what: String) -> Diagnostic {
            Diagnostic(
                "\(Self.storeFile) may not hold \(what)", at: statement.span,
                hint:
                    "it is read at every start, so it is only for `key`, `relate`, `define`, and `load` and `validate` with files in the store"
            )
        }
        switch statement.kind {
        case .key, .relate: return
        case .define(_, let expression): if expression.reachesOut { throw refuse("`from` or `env`") }
        case .function(let function): if function.body?.reachesOut == true { throw refuse("`from` or `env`") }
        case .load(let clause):
            guard clause.expressions.count == 1, try namesFileInStore(clause.location) else {
                throw refuse("a `load` of anything but a literal path inside the store")
            }
        case .constrain(_, let schema):
            guard try namesFileInStore(schema) else {
                throw refuse("a schema that is not a literal path inside the store")
            }
        default: throw refuse("this statement")
        }
    }
}
extension Expression {
    fileprivate var reachesOut: Bool {
        readsEnvironment || containsDescendant { if case .from = $0.kind { true } else { false } }
    }
}
