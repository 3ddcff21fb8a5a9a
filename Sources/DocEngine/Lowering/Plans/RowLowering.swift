import DocBase
import DocCore
import DocPlan
import DocSyntax

/// The operations that make new values of one document at a time.
extension NodeLowering {
    func lower(_ projection: Stage.Projection, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        switch projection {
        case .object(let items): return try lowerMembers(items, extendsDocument: false, node, in: scope)
        case .extended(let items): return try lowerMembers(items, extendsDocument: true, node, in: scope)
        case .without(let paths): return try lowerWithout(paths, node, in: scope)
        case .value(let expression):
            let (value, origin) = try compiler.compile(expression, in: scope)
            return (mapping(value), scope.reshaped(as: origin ?? results(of: node, in: scope)))
        }
    }

    func lowerMembers(_ items: [NamedExpression], extendsDocument: Bool, _ node: Plan.Node, in scope: Scope)
        throws -> Lowered
    {
        let compiled = try items.map { try compiler.compile($0.expression, in: scope) }
        let (names, nodes) = (items.map(\.name), compiled.map(\.node))
        let origins = Dictionary(zip(names, compiled.map(\.origin))) { $1 }
        let input = extendsDocument ? scope.document : nil
        var next = scope.reshaped(as: results(of: node, in: scope) { origins[$0] ?? input?.appending($0) })
        guard extendsDocument else { return ({ SelectOperator(names: names, nodes: nodes, next: $0) }, next) }
        let composer = composer(setting: names, for: node, in: scope, next: &next)
        return ({ ExtendOperator(names: names, nodes: nodes, composer: composer, at: node.stage.span, next: $0) }, next)
    }

    /// Also gives the scope of its copies their slots.
    private func composer(
        setting: [String], removing: [String] = [], for node: Plan.Node, in scope: Scope, next: inout Scope
    ) -> RowComposer {
        var keeping: [String]?
        if case .fields(let fields) = node.passed {
            // An error names a document by its key.
            keeping = Set(fields + ["id", "_id"]).subtracting(setting + removing).sorted()
            next.slots = SlotTable(fixed: setting + (keeping ?? []))
        }
        return RowComposer(setting: setting, removing: removing, keeping: keeping) { scope.slots?.slot(for: $0) }
    }

    /// Puts a quicker operator in front of a stage's own, if its paths are stored fields at the top.
    private func composing(
        _ general: Lowered, of paths: [Expression], setting: [String], removing: [String], for node: Plan.Node,
        in scope: Scope,
        work: ([Node], _ nodes: ([String]) throws -> [Node]) throws -> ComposingOperator.Work
    ) throws -> Lowered {
        guard paths.allSatisfy({ plan.storedPath($0)?.count == 1 }) else { return general }
        var (lenient, next) = (scope, general.scope)
        lenient.expectsMissingFields = true
        func nodes(_ names: [String]) throws -> [Node] {
            try names.map { try compiler.node(.field([$0]), in: lenient) }
        }
        let work = try work(nodes(paths.compactMap(\.fieldNames?.first)), nodes)
        let composer = composer(setting: setting, removing: removing, for: node, in: scope, next: &next)
        return ({ ComposingOperator(work, composer: composer, general: general.builder($0), next: $0) }, next)
    }

    private func lowerWithout(_ paths: [Expression], _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let edits = try paths.map {
            PathEdit(steps: try compiler.editSteps($0, in: scope), mode: .existing, span: $0.span)
        }
        var watches = paths.map { path in
            let steps = path.fieldNames == nil ? [] : path.documentSteps ?? []
            return FieldWatch(
                compiler.fieldDoubt(scope.document, steps: steps, in: scope, severity: .fatalIfMisspelt),
                isWorker: compiler.isWorker)
        }
        let reduced = ClosureNode { row in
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
        let origin = results(of: node, in: scope) { name in
            removed.contains { $0.first == name } ? nil : input?.appending(name)
        }
        return try composing(
            (mapping(reduced), scope.reshaped(as: origin)), of: paths, setting: [],
            removing: removed.map { $0.first ?? "" }, for: node, in: scope
        ) { fields, _ in .without(fields) }
    }

    func lowerSearch(for text: Expression, in scope: Scope) throws -> Builder {
        let wanted = try compiler.node(text, in: scope.forEachRun)
        var latest = (text: Bytes.empty, folded: Bytes.empty)
        let test = ClosureNode { row in
            let value = try wanted.evaluate(.none)
            guard let spelling = value.spelling else {
                throw Diagnostic("`search` needs text, and got \(value.described)", at: text.span)
            }
            if spelling != latest.text { latest = (spelling.kept(), spelling.folded.kept()) }
            return .bool(row.value.containsText { $0.folded.firstOffset(of: latest.folded) != nil })
        }
        return { FilterOperator(test, next: $0) }
    }

    // MARK: Several for one

    func expanding(_ expand: @escaping ExpandOperator.Expansion) -> Builder {
        { [monitor] in ExpandOperator(monitor: monitor, next: $0, expand) }
    }

    func lowerCopies(_ path: Expression, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let list = try compiler.node(path, in: scope)
        let edit = PathEdit(steps: try compiler.editSteps(path, in: scope), mode: .set, span: path.span)
        let builder = expanding { row, emit in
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
        return try composing(
            (builder, next), of: [path], setting: path.fieldNames ?? [], removing: [], for: node, in: scope
        ) { fields, _ in .unnest(fields[0]) }
    }

    func lower(_ unpivot: Stage.Unpivot, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let (listed, span) = (unpivot.fields.map { Bytes($0.naturalName ?? "") }, node.stage.span)
        let values = try unpivot.fields.map { try compiler.node($0, in: scope) }
        let (nameField, valueField) = (Bytes(unpivot.nameField), Bytes(unpivot.valueField))
        let builder = expanding { row, emit in
            guard let members = row.value.members else {
                throw Diagnostic("`unpivot` needs objects, and got \(row.value.described)", at: span)
            }
            // Read in either case, so that a misspelt field is doubted.
            let named = Array(zip(listed, try values.evaluate(row)))
            let staying = members.filter { listed.contains($0.name) == unpivot.isExcept }
            if let clash = staying.first(where: { $0.name == nameField || $0.name == valueField }) {
                throw Diagnostic(
                    "the documents have a field `\(clash.name.string)` that stays", at: span,
                    hint: "name the new fields: unpivot … as NAME, VALUE")
            }
            for (name, value) in unpivot.isExcept ? members.filter({ !listed.contains($0.name) }) : named {
                let copy = Members(distinct: staying + [(nameField, .string(name)), (valueField, value)])
                guard try emit(row.with(.object(copy))) else { return false }
            }
            return true
        }
        let origin = results(of: node, in: scope) { [input = scope.document] name in
            listed.contains(Bytes(name)) == unpivot.isExcept && name != unpivot.nameField && name != unpivot.valueField
                ? input?.appending(name) : nil
        }
        let (general, names, made) = (
            (builder, scope.reshaped(as: origin)), listed.map(\.string), [unpivot.nameField, unpivot.valueField]
        )
        guard !unpivot.isExcept, Set(names).isDisjoint(with: made), made[0] != made[1] else { return general }
        return try composing(general, of: unpivot.fields, setting: made, removing: names, for: node, in: scope) {
            fields, nodes in
            .unpivot(Array(zip(names.map { Value($0) }, fields)), clashes: try nodes(made))
        }
    }

    // MARK: References

    func lowerRelate(_ path: Expression, to target: FieldName?, as name: String?, _ node: Plan.Node, in scope: Scope)
        throws -> Lowered
    {
        let (references, origin) = try compiler.compile(path, in: scope)
        let written = path.documentSteps?.compactMap(\.fieldName) ?? []
        let (resolver, site) = compiler.resolver(for: origin, written: written, explicit: target, at: path.span)
        let (changed, input, targets) = (name.map { [$0] } ?? written, scope.document, site.targets)
        var next = scope.reshaped(
            as: results(of: node, in: scope) { field in
                field != changed.first ? input?.appending(field) : changed.count == 1 ? targets : nil
            })
        if let name, case .relate(.fields(let fields)) = node.operation, site.carry(fields) {
            if compiler.isWorker, let slot = (references as? FieldsNode)?.ownSlot {
                compiler.prefetchers.append(ReferencePrefetcher(slot: slot, resolver: resolver))
            }
            let arrow = ArrowNode(of: RootNode(references), resolver: resolver, readsCarriedFields: true)
            let composer = composer(setting: [name], for: node, in: scope, next: &next)
            return (
                { ExtendOperator(names: [name], nodes: [arrow], composer: composer, at: node.stage.span, next: $0) },
                next
            )
        }
        let arrow = ArrowNode(of: RootNode(references), resolver: resolver, readsCarriedFields: false)
        let steps = try name.map { [.field(Bytes($0))] } ?? compiler.editSteps(path, in: scope)
        let edit = PathEdit(steps: steps, mode: name == nil ? .existing : .set, span: path.span)
        func resolve(_ reference: Value) throws -> Value {
            try reference.elements.map { .list(try $0.map(resolve)) } ?? resolver.row(for: reference)?.value
                ?? reference
        }
        let related = ClosureNode { row in
            if name != nil {
                let targets = try arrow.evaluate(row)
                return try edit.apply(to: row.value, row: row) { _ in targets }
            }
            guard try resolver.resolve(references.evaluate(row)) != nil else { return row.value }
            return try edit.apply(to: row.value, row: row) { try $0.map(resolve) }
        }
        return (mapping(related), next)
    }

    func lowerFollow(_ path: Expression, to target: FieldName?, depth: Expression?, in scope: Scope) throws -> Lowered {
        let (references, origin) = try compiler.compile(path, in: scope)
        let written = path.documentSteps?.compactMap(\.fieldName) ?? []
        let (resolver, site) = compiler.resolver(for: origin, written: written, explicit: target, at: path.span)
        let (steps, monitor) = (try depth.map { try count($0, for: "depth", in: scope) }, monitor)
        let startsInTarget = {
            try site.collection.flatMap { try scope.document?.provenance.home()?.isSame(as: $0) } == true
        }
        var next = scope.reshaped(as: site.targets)
        next.stored = { site.collection }
        return (
            {
                FollowOperator(
                    references, resolver: resolver, depth: steps, startsInTarget: startsInTarget,
                    table: { site.collection?.table }, monitor: monitor,
                    next: $0)
            }, next
        )
    }
}
