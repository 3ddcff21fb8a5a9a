/// Compiles the reading stages of one pipeline.
struct StageCompiler {
    struct Result {
        var builders: [Plan.Builder] = []
        var scope: Scope
        /// How many of the first stages look at one row at a time and can run on workers.
        var sharedCount: Int = 0
        /// Whether the stage after those can run on workers too, and be merged.
        var merges: Bool = false
    }

    private typealias Compiled = (builder: Plan.Builder, scope: Scope)

    let compiler: Compiler
    let pipeline: Pipeline
    /// The scope around the pipeline.
    let outer: Scope
    let isWriting: Bool

    private var context: Context { compiler.context }

    func compile(from start: Int, upTo end: Int, in scope: Scope) throws -> Result {
        var result = Result(scope: scope)
        var isAtStart = true
        for index in start..<end {
            let stage = pipeline.stages[index]
            let wasShareable = compiler.isShareable
            compiler.isShareable = true
            result.scope.counter = nil
            if let counter = compiler.positionCounter(for: stage) {
                result.scope.counter = counter
                result.builders.append { PositionOperator(counter, next: $0) }
            }
            compiler.noteSlips(in: stage, scope: result.scope)
            var (builder, next) = try compile(stage, at: index, in: result.scope)
            if stage.dropsHolder { next.outer = next.enclosing }
            result.builders.append(builder)
            result.scope = next
            // Workers cannot share the cell that holds `^`, and a count of rows needs them in order.
            let isShared =
                isAtStart && compiler.isShareable
                && Dependencies(of: pipeline.stages[...index]).isDisjoint(with: [.outer, .position])
            if isShared, stage.looksAtOneRow {
                result.sharedCount += 1
            } else if isShared, stage.isMergeable {
                result.merges = true
            }
            isAtStart = isShared && stage.looksAtOneRow
            compiler.isShareable = compiler.isShareable && wasShareable
        }
        return result
    }

    private func compile(_ stage: Stage, at index: Int, in scope: Scope) throws -> Compiled {
        var unscanned = scope
        unscanned.slots = nil
        switch stage.kind {
        case .filter(let condition):
            let node = try compiler.node(condition, in: scope)
            return ({ FilterOperator(node, next: $0) }, scope)
        case .sort(let terms): return (try compileSort(terms, at: index, in: scope), unscanned)
        case .limit(let expression), .skip(let expression):
            let count = try compileCount(expression, for: stage.name, in: scope)
            return ({ SliceOperator(skips: stage.name == "skip", count: count, next: $0) }, scope)
        case .first, .last:
            return (
                { [isWriting, monitor = context.monitor] in
                    PickOperator(picksLast: stage.name == "last", keepsRow: isWriting, monitor: monitor, next: $0)
                },
                unscanned
            )
        case .get(let expression):
            let (node, origin) = try compiler.compile(expression, in: scope)
            return (mapping(node), scope.reshaped(as: origin ?? results(of: index, in: scope)))
        case .select(let items): return try compileMembers(items, extendsDocument: false, at: index, in: scope)
        case .with(let items): return try compileMembers(items, extendsDocument: true, at: index, in: scope)
        case .without(let paths): return try compileWithout(paths, at: index, in: scope)
        case .unnest(let path): return try compileUnnest(path, in: scope)
        case .each(let path): return try compileEach(path, at: index, in: scope)
        case .distinct(let key, let keepsDocuments):
            let (node, origin) = try compiler.compile(key, in: scope)
            let next = keepsDocuments ? scope : scope.reshaped(as: origin ?? results(of: index, in: scope))
            return ({ DistinctOperator(node, output: keepsDocuments ? .firstDocuments : .values, next: $0) }, next)
        case .duplicates(let key):
            let node = try compiler.node(key, in: scope)
            return ({ DistinctOperator(node, output: .repeats, next: $0) }, scope)
        case .group(let keys):
            return try compileGroup(
                keys, output: .group(item: try itemNode(at: index, in: scope)), at: index, in: scope)
        case .aggregate(let aggregate, let value, let keys):
            let output = try groupOutput(aggregate, of: value, isGrouped: !keys.isEmpty, at: stage.span, in: scope)
            return try compileGroup(keys, output: output, at: index, in: scope)
        case .relate(let path, let target, let name):
            return try compileRelate(path, to: target, as: name, at: index, in: scope)
        case .follow(let path, let target, let depth):
            return try compileFollow(path, to: target, depth: depth, in: scope)
        case .schema(let form):
            return (compileSchema(form, at: stage.span, in: scope), scope.reshaped(as: results(of: index, in: scope)))
        case .chart:
            let width = context.options.textWidth()
            return (
                {
                    DigestOperator(
                        at: stage.span, next: $0, initial: Chart.init, add: { try $0.add($1) },
                        result: { chart, _ in Value(chart.text(width: width)) })
                }, scope.reshaped(as: nil)
            )
        case .export, .add, .change: throw Diagnostic("`\(stage.name)` cannot be used here", at: stage.span)
        }
    }

    private func mapping(_ node: Node) -> Plan.Builder {
        { [monitor = context.monitor] in MapOperator(node, monitor: monitor, next: $0) }
    }

    private func expanding(_ expand: @escaping ExpandOperator.Expansion) -> Plan.Builder {
        { [monitor = context.monitor] in ExpandOperator(monitor: monitor, next: $0, expand) }
    }

    private func groupOutput(
        _ aggregate: Aggregate, of value: Expression?, isGrouped: Bool, at span: SourceSpan, in scope: Scope
    ) throws -> GroupOperator.Output {
        guard let value else {
            return .count(onSingle: isGrouped ? nil : compiler.objectWatch(at: span, of: pipeline.source, in: scope))
        }
        let (node, origin) = try compiler.compile(value, in: scope)
        return .aggregate(aggregate, node, watch: compiler.orderWatch(value, origin: origin, at: span))
    }

    /// The origin of a stage's new values. `route` names the fields that it passes on.
    private func results(of index: Int, in scope: Scope, route: @escaping (String) -> Origin? = { _ in nil }) -> Origin
    {
        let search = compiler.rerun(
            Pipeline(source: pipeline.source, stages: Array(pipeline.stages[...index])), in: outer)
        return Origin(
            Provenance(
                results: "result of `\(pipeline.stages[index].name)`", of: scope.document, contains: search,
                route: route))
    }

    private func compileCount(_ expression: Expression, for word: String, in scope: Scope) throws -> () throws -> Int {
        let node = try compiler.node(
            expression, in: Scope(repeats: true, outer: scope.enclosing, enclosing: scope.enclosing))
        return {
            let value = try node.evaluate(.none)
            guard let count = value.wholeNumber, count >= 0 else {
                throw Diagnostic(
                    "`\(word)` needs a whole number that is not negative, and got \(value.described)",
                    at: expression.span)
            }
            return count
        }
    }

    private func compileSort(_ terms: [SortTerm], at index: Int, in scope: Scope) throws -> Plan.Builder {
        let compiled = try terms.map { term in
            let (node, origin) = try compiler.compile(term.expression, in: scope)
            return SortOperator.Term(
                node: node, isDescending: term.isDescending,
                watch: compiler.orderWatch(term.expression, origin: origin, at: term.expression.span))
        }
        var counts: [() throws -> Int] = []
        var isBounded = false
        stages: for stage in pipeline.stages[(index + 1)...] where !isBounded {
            switch stage.kind {
            case .select, .with, .without, .get, .relate: continue
            case .first: (counts, isBounded) = (counts + [{ 1 }], true)
            case .limit(let count) where Dependencies(of: count).isEmpty,
                .skip(let count) where Dependencies(of: count).isEmpty:
                counts.append(try compileCount(count, for: stage.name, in: scope))
                isBounded = stage.name == "limit"
            default: break stages
            }
        }
        compiler.notes.append(
            isBounded ? "sorts while holding only the documents that `limit` or `first` can reach" : "sorts in memory")
        let (isWorker, monitor, bounds) = (compiler.isWorker, context.monitor, isBounded ? counts : nil)
        let wanted = { try bounds?.reduce(0) { min(.max / 4, $0 + min(.max / 4, try $1())) } ?? .max }
        let bar =
            compiler.role == .probe
            ? SortOperator.SharedBar()
            : context.site(at: pipeline.stages[index].span, make: SortOperator.SharedBar.init)
        let copier = isBounded ? nil : compiler.copier(for: pipeline.stages[(index + 1)...], in: scope)
        return {
            SortOperator(
                compiled, keeper: RowKeeper(table: scope.wholeDocuments, copier: copier), sharedBar: bar,
                wantedCount: wanted, isWorker: isWorker,
                monitor: monitor, next: $0)
        }
    }

    private func compileMembers(_ items: [NamedExpression], extendsDocument: Bool, at index: Int, in scope: Scope)
        throws -> Compiled
    {
        let compiled = try items.map { try compiler.compile($0.expression, in: scope) }
        let (names, nodes, span) = (items.map { Bytes($0.name) }, compiled.map(\.node), pipeline.stages[index].span)
        let node = ClosureNode { row in
            var entries: [Members.Element] = []
            entries.reserveCapacity(nodes.count)
            for index in nodes.indices { entries.append((names[index], try nodes[index].evaluate(row))) }
            let members = Members(distinct: entries)
            guard extendsDocument else { return .object(members) }
            guard let own = row.value.members else {
                throw Diagnostic("`with` adds fields to objects, not to \(row.value.described)", at: span)
            }
            return .object(own.merging(members))
        }
        let origins = Dictionary(zip(items.map(\.name), compiled.map(\.origin))) { $1 }
        let input = extendsDocument ? scope.document : nil
        return (
            mapping(node),
            scope.reshaped(as: results(of: index, in: scope) { origins[$0] ?? input?.appending($0) })
        )
    }

    private func compileWithout(_ paths: [Expression], at index: Int, in scope: Scope) throws -> Compiled {
        let edits = try paths.map {
            PathEdit(steps: try compiler.editSteps($0, in: scope), mode: .existing, span: $0.span)
        }
        var watches = paths.map { path in
            let steps = path.fieldNames == nil ? [] : path.documentSteps ?? []
            return FieldWatch(
                compiler.fieldDoubt(scope.document, steps: steps, in: scope, severity: .fatalIfMisspelt),
                isWorker: compiler.isWorker)
        }
        let node = ClosureNode { row in
            var value = row.value
            for (position, edit) in edits.enumerated() {
                var wasThere = false
                value = try edit.apply(to: value, row: row) { old in
                    wasThere = wasThere || old != nil
                    return nil
                }
                if wasThere { watches[position].noteHit() } else { try watches[position].noteMiss() }
            }
            return value
        }
        let (removed, input) = (paths.compactMap(\.fieldNames), scope.document)
        return (
            mapping(node),
            scope.reshaped(
                as: results(of: index, in: scope) { name in
                    removed.contains { $0.first == name } ? nil : input?.appending(name)
                })
        )
    }

    private func compileUnnest(_ path: Expression, in scope: Scope) throws -> Compiled {
        let list = try compiler.node(path, in: scope)
        let edit = PathEdit(steps: try compiler.editSteps(path, in: scope), mode: .set, span: path.span)
        let expand: ExpandOperator.Expansion = { row, emit in
            let elements = try list.evaluate(row).asList
            let document = row.value.opened()
            for element in elements {
                guard try emit(row.with(edit.apply(to: document, row: row) { _ in element })) else { return false }
            }
            return true
        }
        // From here on the field holds one element, and is no longer computed.
        var next = scope.reshaped(as: scope.document)
        if let name = path.documentSteps?.first?.fieldName, compiler.isComputed(name, in: scope) {
            next.defining.append(name)
        }
        return (expanding(expand), next)
    }

    private func compileEach(_ path: Expression, at index: Int, in scope: Scope) throws -> Compiled {
        let (list, origin) = try compiler.compile(path, in: scope)
        var next = scope.reshaped(as: origin ?? results(of: index, in: scope))
        next.outer = .holder(scope.document)
        if isWriting {
            guard let steps = path.documentSteps, !steps.contains(where: \.isArrow), let stored = scope.stored else {
                throw Diagnostic(
                    "before a write, `each` takes a path in the document", at: path.span,
                    hint: "go to the targets of references with `follow`")
            }
            compiler.isShareable = false
            let elements = StoredElements(steps: try compiler.editSteps(path, in: scope), path: list) {
                try stored()?.table
            }
            (next.stored, next.holdsParts) = (stored, true)
            return (expanding(elements.expand), next)
        }
        let needsHolder =
            pipeline.stages[(index + 1)...].flatMap(\.expressions).contains { Dependencies(of: $0).contains(.outer) }
            || index == pipeline.stages.count - 1
        let expand: ExpandOperator.Expansion = { row, emit in
            let value = try list.evaluate(row)
            let (place, holder) = (row.place, needsHolder ? RowContext(holder: row.value.kept()) : nil)
            guard value.isList else { return try value.isNull || emit(Row(value, place: place, context: holder)) }
            return try !value.containsElement { try !emit(Row($0, place: place, context: holder)) }
        }
        return (expanding(expand), next)
    }

    /// What a group holds of each of its rows: only what later stages read.
    private func itemNode(at index: Int, in scope: Scope) throws -> Node? {
        guard let needed = Dependencies.itemFields(readBy: pipeline.stages[(index + 1)...]) else {
            compiler.notes.append("groups without keeping `items`")
            return nil
        }
        guard let fields = needed?.sorted(), !fields.contains(where: compiler.catalog.declarations.mayDefine) else {
            return ClosureNode { $0.value }
        }
        compiler.notes.append("groups, keeping only \(fields.isEmpty ? "the count" : fields.listed()) of `items`")
        let (copier, arena) = (FieldCopier(fields) { scope.slots?.slot(for: $0) }, ByteArena())
        return ClosureNode { row in copier.copy(row).map { .rawObject(arena.keep($0)) } ?? row.value }
    }

    private func compileGroup(_ keys: [NamedExpression], output: GroupOperator.Output, at index: Int, in scope: Scope)
        throws -> Compiled
    {
        let compiled = try keys.map { try compiler.compile($0.expression, in: scope) }
        var origins = Dictionary(zip(keys.map(\.name), compiled.map(\.origin))) { $1 }
        if case .group = output { origins["items"] = scope.document }
        let (nodes, span) = (Array(zip(keys.map(\.name), compiled.map(\.node))), pipeline.stages[index].span)
        let origin = results(of: index, in: scope) { [origins] in origins[$0] ?? nil }
        return (
            { GroupOperator(keys: nodes, output: output, span: span, next: $0) },
            scope.reshaped(as: origin)
        )
    }

    private func compileRelate(
        _ path: Expression, to target: FieldName?, as name: String?, at index: Int, in scope: Scope
    ) throws -> Compiled {
        let (references, origin) = try compiler.compile(path, in: scope)
        let written = path.documentSteps?.compactMap(\.fieldName) ?? []
        let resolver = compiler.resolver(for: origin, written: written, explicit: target, at: path.span)
        let arrow = ArrowNode(of: RootNode(references), resolver: resolver, readsCarriedFields: false)
        let steps = try name.map { [.field(Bytes($0))] } ?? compiler.editSteps(path, in: scope)
        let edit = PathEdit(steps: steps, mode: name == nil ? .existing : .set, span: path.span)
        let node = ClosureNode { row in
            if name != nil {
                let targets = try arrow.evaluate(row)
                return try edit.apply(to: row.value, row: row) { _ in targets }
            }
            guard try resolver.resolve(references.evaluate(row)) != nil else { return row.value }
            func resolve(_ reference: Value) throws -> Value {
                try reference.elements.map { .list(try $0.map(resolve)) } ?? resolver.row(for: reference)?.value
                    ?? reference
            }
            return try edit.apply(to: row.value, row: row) { try $0.map(resolve) }
        }
        let (changed, input, targets) = (name.map { [$0] } ?? written, scope.document, resolver.site.targets)
        let next = results(of: index, in: scope) { field in
            field != changed.first ? input?.appending(field) : changed.count == 1 ? targets : nil
        }
        return (mapping(node), scope.reshaped(as: next))
    }

    private func compileFollow(_ path: Expression, to target: FieldName?, depth: Expression?, in scope: Scope) throws
        -> Compiled
    {
        compiler.isShareable = false
        let (references, origin) = try compiler.compile(path, in: scope)
        let resolver = compiler.resolver(
            for: origin, written: path.documentSteps?.compactMap(\.fieldName) ?? [], explicit: target, at: path.span)
        let steps = try depth.map { try compileCount($0, for: "depth", in: scope) }
        var next = scope.reshaped(as: resolver.site.targets)
        next.stored = { resolver.known?.collection }
        let monitor = context.monitor
        return (
            {
                FollowOperator(
                    references, resolver: resolver, depth: steps, origin: scope.document, monitor: monitor, next: $0)
            }, next
        )
    }

    private func compileSchema(_ form: Stage.SchemaForm, at span: SourceSpan, in scope: Scope) -> Plan.Builder {
        compiler.isShareable = false
        let (origin, monitor) = (scope.document, context.monitor)
        return { next in
            let add = { (shape: inout Shape, value: Value) in try shape.add(value, monitor: monitor) }
            return DigestOperator(at: span, next: next, initial: Shape.init, add: add) { shape, _ in
                let name =
                    try origin?.path.last ?? origin?.provenance.home()?.name.parts(separatedBy: ".").last ?? "document"
                switch form {
                case .fields: return .list(shape.fieldRows())
                case .jsonSchema: return shape.jsonSchema(title: Inflection.singular(of: name))
                case .swift(let typeName):
                    return Value(SwiftModels(of: shape, rootName: typeName ?? Inflection.singular(of: name)).source)
                }
            }
        }
    }
}

extension Compiler {
    /// What cuts documents down for these stages, if they need only some fields.
    func copier(for stages: ArraySlice<Stage>, in scope: Scope) -> FieldCopier? {
        guard let fields = Dependencies.fields(readBy: stages), !fields.contains(where: catalog.declarations.mayDefine)
        else { return nil }
        // An error names a document by its key.
        return FieldCopier(fields.union(["id", "_id"])) { scope.slots?.slot(for: $0) }
    }

    /// A counter, if the stage's expressions ask for `position()`.
    func positionCounter(for stage: Stage) -> PositionOperator.Counter? {
        stage.expressions.contains { Dependencies(of: $0).contains(.position) } ? PositionOperator.Counter() : nil
    }
}

extension Stage {
    fileprivate var looksAtOneRow: Bool {
        switch kind {
        case .filter, .select, .with, .without, .get, .unnest, .each, .relate: true
        default: false
        }
    }

    fileprivate var isMergeable: Bool {
        switch kind {
        case .sort, .group, .aggregate: true
        default: false
        }
    }
}
