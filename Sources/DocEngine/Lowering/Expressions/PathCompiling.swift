import DocBase
import DocCore
import DocSource
import DocSyntax

extension Compiler {
    /// A path so far. A nil node stands for the document.
    private typealias Prefix = (node: PathNode?, origin: Origin?)

    func compilePath(_ expression: Expression, in scope: Scope) throws -> (node: Node, origin: Origin?) {
        guard case .path(let root, let allSteps) = expression.kind else { return try compile(expression, in: scope) }
        var steps = allSteps[...]
        // `this[$name]` is a field like any other, with its slot and its doubt.
        if root.isThis, let first = steps.first, case .index(let index) = first.kind,
            case .variable(let name) = index.kind,
            let field = context.variables[name]?.value, field.numeral == nil, let text = field.string
        {
            steps[0] = PathStep(kind: .field(text), span: first.span)
        }
        var prefix: Prefix = (nil, scope.document)
        if case .collection(let name) = root.kind {
            prefix = try compileStart(ofCollection: name, at: root.span, steps: &steps, in: scope)
        } else if !root.isThis {
            let (node, origin) = try compile(root, in: scope)
            prefix = (RootNode(node), origin)
        }
        while let step = steps.popFirst() {
            let base = prefix.node ?? RootNode(ClosureNode { $0.value })
            // Fields before a wildcard belong to its pattern, as `*` treats a list that they gather unlike a stored one.
            let pattern = ([step] + steps).prefix {
                $0.patternStep != nil && $0.fieldName.map { isComputed($0, in: scope) } != true
            }
            if pattern.contains(where: \.isWildcard) {
                steps = steps.dropFirst(pattern.count - 1)
                if role == .main, pattern.last?.patternStep != .values, let next = steps.first,
                    case .index(let index) = next.kind,
                    index.literal?.kind == .number
                {
                    context.warn(
                        "after `*` or `..`, an index picks one from all the matches together, and not one from each",
                        at: next.span,
                        hint:
                            "for one from each, go into the matches first, as in `items.* get tags[0]`; for one of all, put the path in parentheses"
                    )
                }
                prefix = (compilePattern(pattern, after: prefix, root: root, in: scope), nil)
                continue
            }
            switch step.kind {
            case .field(let name) where isComputed(name, in: scope):
                prefix = (try compileComputedField(step, name: name, of: base, origin: prefix.origin, in: scope), nil)
            case .field:
                let run = [step] + steps.prefix { $0.fieldName.map { !isComputed($0, in: scope) } ?? false }
                steps = steps.dropFirst(run.count - 1)
                var severity = FieldDoubt.Severity.fatal
                if prefix.origin == nil, prefix.node != nil {
                    let start = root.appending(Array(allSteps[..<(steps.startIndex - run.count)]))
                    if Dependencies(of: start) == .document {
                        prefix.origin = origin(ofComputed: start, in: scope)
                    } else if case .call = root.kind {
                        (prefix.origin, severity) = (origin(ofComputed: start, in: scope), .fatalIfMisspelt)
                    }
                }
                prefix = compileFields(run, after: prefix, root: root, severity: severity, in: scope)
            case .index(let index):
                var plain = scope
                plain.expectsMissingFields = false
                // The origin of a list is that of its elements too, but an object's members have none in common.
                let keepsOrigin = index.literal?.kind == .number
                prefix = (
                    IndexNode(
                        of: base, index: try node(index, in: plain), largeValues: context.monitor.largeValues,
                        span: step.span),
                    keepsOrigin ? prefix.origin : nil
                )
            case .values, .descendants: break
            case .slice(let start, let end):
                let bounds = try [start, end].map { try $0.map { try node($0, in: scope) } }
                prefix.node = SliceNode(of: base, from: bounds[0], to: bounds[1], span: step.span)
            case .arrow:
                let written = allSteps[..<(steps.startIndex - 1)].reversed().prefix { !$0.isArrow }.reversed()
                    .compactMap(\.fieldName)
                let (resolver, site) = resolver(
                    for: prefix.origin, written: written.isEmpty ? [root.naturalName].compactMap { $0 } : written,
                    at: step.span)
                let isCarried = Dependencies.fields(readBy: steps.first)?.allSatisfy {
                    context.carriedFields.contains($0) && !catalog.declarations.mayDefine($0)
                }
                if isWorker, isCarried == true, let slot = (base as? FieldsNode)?.ownSlot,
                    !prefetchers.contains(where: { $0.slot == slot })
                {
                    prefetchers.append(ReferencePrefetcher(slot: slot, resolver: resolver))
                }
                prefix = (
                    ArrowNode(of: base, resolver: resolver, readsCarriedFields: isCarried ?? false),
                    site.targets
                )
            case .projection(let object):
                let cell = OuterCell()
                let node = try node(object, in: scope.inner(document: prefix.origin, cell: cell))
                prefix = (
                    MappingNode(of: base) { target, outer in
                        try cell.holding(outer.value) { try node.evaluate(Row(target)) }
                    }, nil
                )
            }
        }
        return (prefix.node ?? ClosureNode { $0.value }, prefix.origin)
    }

    func resolver(for origin: Origin?, written: [String], explicit: FieldName? = nil, at span: ScriptSpan)
        -> (resolver: ReferenceResolver, site: ReferenceSite)
    {
        let site = state(.reference, at: span) {
            ReferenceSite(origin: origin, written: written, explicit: explicit, span: span, context: context)
        }
        if let explicit, !explicit.path.isEmpty, role == .main, let target = try? catalog.find(explicit.collection),
            !target.table.isKeyed
        {
            try? fieldDoubt(explicit, in: target, severity: .fatalIfMisspelt)?.raise(onWorker: false)
        }
        notes.append(
            "resolves \(Names.path(written)) through a hash index on its target's key"
                + (catalog.reachesDatabases ? "; from a database it fetches only the targets, in batches" : ""))
        let doubt = linter.doubt(at: span, about: .severalTargets, inquiry: site.describeSeveralTargets)
        return (
            ReferenceResolver(
                doubt: doubt, zeros: linter.zeroWatch(at: span), isWorker: isWorker, findTarget: site.resolve),
            site
        )
    }

    func fieldDoubt(
        _ origin: Origin?, steps: [PathStep], in scope: Scope, after root: Expression? = nil,
        severity: FieldDoubt.Severity = .fatal
    ) -> Doubt? {
        guard role != .probe, !scope.expectsMissingFields, let first = steps.first, let last = steps.last else {
            return nil
        }
        let span = first.span.through(last.span)
        guard let origin else { return isWorker ? linter.doubt(at: span, about: .field) : nil }
        var field = FieldDoubt(
            origin: origin, steps: steps, path: root?.span.through(last.span) ?? span, outer: scope.outer?.origin,
            catalog: catalog, severity: severity)
        field.forgivenBeside = namesInForgivenWrite
        let summarizing = scope.aggregate == nil || first.fieldName == "items" ? nil : scope.summarizing
        return linter.doubt(at: span, about: .field) {
            [names = scope.namesBeingMade, hint = scope.missingFieldHint] _ in
            var diagnostic = try field.inquire()
            if let name = first.fieldName, root?.isThis == true, names.contains(name),
                diagnostic?.hints.first?.hasPrefix("did you") == false
            {
                diagnostic?.hints[0] = "this stage makes `\(name)`, so only a further one can read it"
            }
            if let hint, diagnostic?.hints.first?.hasPrefix("did you mean `") != true { diagnostic?.hints = [hint] }
            if let summarizing, origin.path.isEmpty, !origin.provenance.isStored {
                diagnostic?.hints = [summarizing.hint]
            }
            return diagnostic
        }
    }

    /// For a field that a statement names together with its collection, as in `posts.userId`.
    func fieldDoubt(
        _ field: FieldName, in collection: Dataset, scope: Scope = Scope(), severity: FieldDoubt.Severity = .fatal
    ) -> Doubt? {
        let steps = field.path.map { PathStep(kind: .field($0), span: field.span) }
        return fieldDoubt(Origin(Provenance(collection, catalog: catalog)), steps: steps, in: scope, severity: severity)
    }

    /// For values that are worked out: a doubt about them works them out again, for every document.
    func origin(ofComputed expression: Expression, in scope: Scope) -> Origin? {
        let dependencies = Dependencies(of: expression)
        guard dependencies.isEmpty || (dependencies == .document && scope.document != nil) else { return nil }
        return Origin(
            Provenance(
                results: "value of \(expression.span.shownText.clipped(to: 40))",
                of: dependencies.isEmpty ? nil : scope.document,
                contains: PlanLowering(self).rerun(Pipeline(source: expression), in: scope)))
    }

    private func compileFields(
        _ steps: [PathStep], after prefix: Prefix, root: Expression? = nil, severity: FieldDoubt.Severity = .fatal,
        in scope: Scope
    ) -> Prefix {
        let names = steps.compactMap(\.fieldName)
        let slots = prefix.node == nil ? scope.slots?.slots(forPath: names) : nil
        var doubt = fieldDoubt(prefix.origin, steps: steps, in: scope, after: root, severity: severity)
        // A variable that is no collection's may be a set of options, most of them left out.
        if prefix.origin == nil, prefix.node is RootNode, case .variable(let name) = root?.kind,
            let value = context.variables[name]?.value
        {
            let origin = Origin(Provenance(results: "value of $\(name)", of: nil, contains: { try $0(value) }))
            doubt = fieldDoubt(origin, steps: steps, in: scope, after: root, severity: .onlyIfMisspelt)
        }
        let watch = FieldWatch(doubt, isWorker: isWorker && !isTentative)
        return (
            FieldsNode(
                of: prefix.node, names: names, slots: slots, watch: watch, largeValues: context.monitor.largeValues),
            prefix.origin.map { names.reduce($0) { $0.appending($1) } }
        )
    }

    private func compilePattern(_ steps: ArraySlice<PathStep>, after prefix: Prefix, root: Expression, in scope: Scope)
        -> PathNode
    {
        var (steps, prefix) = (steps, prefix)
        if prefix.node == nil, let first = steps.first, first.fieldName != nil {
            prefix = compileFields([steps.removeFirst()], after: prefix, root: root, in: scope)
        }
        return MatchNode(
            of: prefix.node ?? RootNode(ClosureNode { $0.value }),
            pattern: PathPattern(steps.compactMap(\.patternStep)),
            watch: linter.matchWatch(for: steps, from: prefix.origin, in: scope))
    }

    func isComputed(_ name: String, in scope: Scope) -> Bool {
        catalog.declarations.mayDefine(name) && !scope.defining.contains(name)
    }

    /// Which collection the documents are from may be known only once the first has arrived. A worker is made after
    /// that, and cannot compile later.
    private func compileComputedField(
        _ step: PathStep, name: String, of base: PathNode, origin: Origin?, in scope: Scope
    ) throws -> PathNode {
        let meaning = state(.computedField, at: step.span) {
            SharedCell<(definition: Expression, documents: Origin)?>()
        }
        func findMeaning() throws -> (definition: Expression, documents: Origin)? {
            guard let field = origin?.appending(name), field.path == [name], field.provenance.isStored,
                let home = try field.provenance.home()
            else { return nil }
            return try catalog.definition(of: name, in: home).map { ($0, Origin(field.provenance)) }
        }
        func compileMeaning() throws -> Node? {
            guard let (definition, documents) = try meaning.content(onWorker: isWorker, fill: findMeaning) else {
                return compileFields([step], after: (nil, origin), in: scope.unscanned).node
            }
            return try compiler(forUseAt: step.span).node(
                definition, in: Scope(document: documents, repeats: true, defining: scope.defining + [name]))
        }
        var compiled = isWorker && meaning.content != nil ? try compileMeaning() : nil
        return MappingNode(of: base) { [isWorker] document, _ in
            if compiled == nil {
                try requireOrder(onWorker: isWorker)
                compiled = try compileMeaning()
            }
            if let stored = compiled as? FieldsNode { return try stored.find(Row(document)) }
            return try compiled?.evaluate(Row(document))
        }
    }

    /// Reads only as much of a collection as the path's first steps need.
    private func compileStart(
        ofCollection name: String, at span: ScriptSpan, steps: inout ArraySlice<PathStep>, in scope: Scope
    ) throws -> Prefix {
        if scope.repeats, catalog.database(named: name) != nil, let table = steps.first, table.fieldName != nil,
            case let path = Expression(.collection(name), span).appending([table]),
            try Planner(self).collection(for: path, keying: .never) != nil
        {
            steps.removeFirst()
            let (node, origin) = try compile(path, in: scope)
            return (RootNode(node), origin)
        }
        if scope.repeats {
            let (node, origin) = try compile(Expression(.collection(name), span), in: scope)
            guard let whole = try? catalog.collection(named: name), whole.table.isKeyed else {
                return (RootNode(node), origin)
            }
            // An index that differs for each document picks a keyed collection's member by name.
            return (RootNode(try compileKeyedObject(whole, at: span)), nil)
        }
        let collection = try descend(into: name, at: span, steps: &steps, keying: .never)
        let table = collection.table
        let origin = Origin(Provenance(collection, catalog: catalog))
        notes.append("reads \(collection.label)")
        context.noteRead(collection)
        switch steps.first?.kind {
        case .descendants where table.isKeyed, .values where table.isKeyed:
            return (RootNode(try compileKeyedObject(collection, at: span)), nil)
        default: break
        }
        if !table.isSingle, case .index(let index) = steps.first?.kind {
            guard !table.isKeyed else {
                return (RootNode(try compileKeyedObject(collection, at: span)), nil)
            }
            if let position = try value(of: index).wholeNumber {
                steps.removeFirst()
                return (FindingNode { try table.document(at: position) }, origin)
            }
        }
        let field =
            table.isSingle ? nil : steps.first?.fieldName.flatMap { isComputed($0, in: scope) ? nil : Bytes($0) }
        let node = ClosureNode { _ in
            var documents: [Value] = []
            try table.read(only: field.map { [$0.string] }) { row in
                let reduced = field.flatMap { field in
                    row.value.isObject
                        ? Value.object(Members(row.value.member(field).map { [(field, $0)] } ?? [])) : nil
                }
                documents.append((reduced ?? row.value).kept())
                return true
            }
            return table.isSingle ? documents.first ?? .null : .list(documents)
        }
        return (RootNode(node), origin)
    }

    private func compileKeyedObject(_ collection: Dataset, at span: ScriptSpan) throws -> Node {
        let inner = ClosureNode { _ in
            var members = Members()
            try collection.table.scan { row in
                members[row.context?.name ?? .empty] = row.value.kept()
                return true
            }
            return .object(members)
        }
        return InvariantNode(cell: SharedCell(), inner: inner)
    }

    /// Follows a path's fields through the objects of a file for as far as they exist, and leaves the other
    /// steps. `keying` is how the last member is read.
    func descend(into name: String, at span: ScriptSpan, steps: inout ArraySlice<PathStep>, keying: Keying)
        throws -> Dataset
    {
        try placing(span) {
            if steps.count == 1, let list = try steps.first?.fieldName.flatMap({ try catalog.list($0, in: name) }) {
                steps.removeFirst()
                return list
            }
            if let table = steps.first?.fieldName, let step = steps.first,
                case let field = try catalog.qualified(FieldName(collection: name, path: [table], span: span)),
                field.path.isEmpty
            {
                steps.removeFirst()
                return try placing(step.span) { try catalog.collection(named: field.collection) }
            }
            var collection = try catalog.collection(named: name)
            while let step = steps.first {
                // `{}` has no documents, but a path into it means an object.
                if collection.table.isKeyed, try collection.table.count() == 0 {
                    collection = try catalog.reopen(collection, keying: .never)
                }
                guard let field = step.fieldName, !catalog.declarations.mayDefine(field),
                    let member = try catalog.member(field, of: collection, keying: steps.count == 1 ? keying : .never)
                else { break }
                collection = member
                steps.removeFirst()
            }
            return collection
        }
    }

    /// The steps of a path that a stage changes.
    func editSteps(_ path: Expression, in scope: Scope) throws -> [PathEdit.Step] {
        try (path.documentSteps ?? []).map { try $0.editStep { try node($0, in: scope) } }
    }
}

extension Table {
    /// By its position, which counts from the end if it is negative. The rest of the table is still checked.
    fileprivate func document(at index: Int) throws -> Value? {
        let count = try count()
        var remaining = index < 0 ? count + index : index
        guard remaining >= 0, remaining < count else { return nil }
        var found: Value?
        try scan { row in
            if remaining == 0 { found = row.value.kept() }
            remaining -= 1
            return found == nil
        }
        return found
    }
}
