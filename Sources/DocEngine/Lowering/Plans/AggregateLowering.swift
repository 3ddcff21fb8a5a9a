import DocBase
import DocCore
import DocOutput
import DocPlan
import DocSyntax

/// The operations that make one value of many documents.
extension NodeLowering {
    func lower(_ operation: Plan.Aggregation, _ node: Plan.Node, in scope: Scope) throws
        -> Lowered
    {
        let (aggregation, keys, span) = (operation.results, operation.keys, node.stage.span)
        let compiled = try keys.map { try compiler.compile($0.expression, in: scope) }
        var grouping = Grouping(
            keys: zip(keys, compiled).map { ($0.name, $1.node) }, isWorker: compiler.isWorker, monitor: monitor)
        if let (taker, totals) = plan.subtotals, taker == node.id { grouping.takeSubtotals(totals, at: span) }
        if operation.isOutOfOrder { grouping.rankGroups(at: span) }
        var origins = Dictionary(zip(keys.map(\.name), compiled.map(\.origin))) { $1 }.compactMapValues { $0 }
        if case .items = aggregation { origins["items"] = scope.document }
        var next = scope.reshaped(as: results(of: node, in: scope) { [origins] in origins[$0] })
        let members: [(name: String, node: Node)]
        switch aggregation {
        case .items:
            if let totals = operation.totals {
                let parts = try totals.map {
                    ($0.call, try self.total($0, in: scope, grouping: &grouping), nil as Origin?)
                }
                next.substitute = grouping.substitute(parts, origins: origins, hasCount: true)
                return (grouping.builder, next)
            }
            let items = item(holding: operation.held, in: scope).map {
                grouping.add(Aggregator(.list, of: $0, watch: OrderWatch(at: span)))
            }
            members = [("count", grouping.count), ("items", items ?? ConstantNode(.list([])))]
        case .count:
            grouping.onSingle = keys.isEmpty ? compiler.linter.objectWatch(at: span, in: scope) : nil
            members = [("count", grouping.count)]
        case .one(let aggregate, let value):
            members = [
                (aggregate.rawValue, try result(aggregate, of: [value], at: span, in: scope, grouping: &grouping).0)
            ]
        case .several(let calculation):
            return try lowerSummary(calculation, by: keys, grouping: grouping, origins: origins, node, in: scope)
        case .pivot(let column, let aggregate, let value):
            let cell = try result(aggregate, of: [value].compactMap { $0 }, at: span, in: scope, grouping: &grouping).0
            return (try lowerPivot(column, cell: cell, grouping: grouping, in: scope), next)
        }
        let shape = keys.isEmpty ? mapping(members[0].node) : grouping.selecting(members)
        return ({ [group = grouping.builder] in group(shape($0)) }, next)
    }

    private func result(
        _ aggregate: Aggregate, of arguments: [Expression], at span: ScriptSpan, in scope: Scope,
        grouping: inout Grouping
    ) throws -> (Node, Origin?) {
        guard !arguments.isEmpty else { return (grouping.count, nil) }
        let (aggregator, origin) = try aggregator(aggregate, of: arguments, at: span, in: scope)
        return (grouping.add(aggregator, of: arguments[0].fieldNames), origin)
    }

    private func total(_ total: Plan.ItemTotal, in scope: Scope, grouping: inout Grouping) throws -> Node {
        guard case .path(let root, let allSteps) = total.path.kind, case let steps = Array(allSteps.dropFirst()),
            !steps.isEmpty
        else {
            return grouping.count
        }
        let names = steps.compactMap(\.fieldName)
        let doubt = compiler.fieldDoubt(scope.document, steps: steps, in: scope, after: root)
        let operand = FieldsNode(
            of: nil, names: names, slots: scope.slots?.slots(forPath: names),
            watch: FieldWatch(doubt, isWorker: compiler.isWorker, raises: false), largeValues: monitor.largeValues)
        let origin = scope.document.map { names.reduce($0) { $0.appending($1) } }
        var aggregator = Aggregator(
            total.aggregate, of: operand,
            watch: compiler.linter.watch(for: total.aggregate, of: total.path, origin: origin, at: total.call.span))
        aggregator.gathers = true
        return grouping.add(aggregator, of: names, watch: FieldWatch(doubt, isWorker: compiler.isWorker))
    }

    /// With the origin of its result, where that is made of the values themselves.
    func aggregator(_ aggregate: Aggregate, of arguments: [Expression], at span: ScriptSpan, in scope: Scope) throws
        -> (Aggregator, Origin?)
    {
        let first = arguments.first ?? Expression(.literal(.bool(true)), span)
        for argument in arguments.prefix(aggregate == .corr ? 2 : 1) {
            compiler.linter.noteNames(in: argument, scope: scope)
        }
        var (operand, origin) = try compiler.compile(first, in: scope)
        var (percent, pair): (Number?, [Node]) = (nil, [])
        if aggregate == .corr {
            pair = [operand, try compiler.node(arguments[1], in: scope, for: .arithmetic)]
            operand = ClosureNode { [pair] in .list(try pair.evaluate($0)) }
        } else if aggregate == .percentile {
            percent = try placing(arguments[1].span) { try Number(percent: constant(arguments[1])) }
        }
        let watch = compiler.linter.watch(for: aggregate, of: first, origin: origin, at: span)
        var aggregator = Aggregator(aggregate, of: operand, percent: percent, watch: watch)
        aggregator.pair = pair
        return (
            aggregator,
            [.first, .last, .list, .min, .max].contains(aggregate) ? origin : nil
        )
    }

    /// The value of an argument that has to be the same for all the documents.
    func constant(_ expression: Expression) throws -> Value {
        guard Dependencies(of: expression).isEmpty else {
            throw Diagnostic(
                "this must be the same for every document", at: expression.span, hint: "write a number or a variable")
        }
        return try compiler.compile(expression, in: Scope(repeats: true)).node.evaluate(.none).kept()
    }

    private func lowerSummary(
        _ calculation: Stage.Calculation, by keys: [NamedExpression], grouping start: Grouping,
        origins: [String: Origin],
        _ node: Plan.Node, in scope: Scope
    ) throws -> Lowered {
        var grouping = start
        let parts = try calculation.calls.map { call in
            let (node, origin) = try result(
                call.aggregate ?? .count, of: call.arguments, at: call.span, in: scope, grouping: &grouping)
            return (call, node, origin)
        }
        let outline = Value.object(Members(keys.map { (Bytes($0.name), .null) }))
        var groups = scope.reshaped(
            as: Origin(
                Provenance(results: "group", of: scope.document, contains: { try $0(outline) }, route: { origins[$0] }))
        )
        groups.substitute = grouping.substitute(parts, spelling: keys, origins: origins, hasCount: false)
        let (members, next) = try lowerMembers(keys + calculation.items, extendsDocument: false, node, in: groups)
        return ({ [group = grouping.builder] in group(members($0)) }, next)
    }

    /// The column is one more key, and the groups are laid out once they are all known.
    private func lowerPivot(_ column: Expression, cell: Node, grouping start: Grouping, in scope: Scope) throws
        -> Builder
    {
        let value = try compiler.node(column, in: scope)
        var grouping = start
        grouping.keys.append(("\0title", ClosureNode(at: column.span) { try PivotTable.title(of: value.evaluate($0)) }))
        let (group, select) = (grouping.builder, grouping.selecting([("\0cell", cell)]))
        return { next in
            let layout = DigestOperator(
                at: column.span, next: next, initial: { PivotTable(keyCount: start.keys.count) },
                add: { try $0.add($1) }, result: { table, _ in table.result })
            return group(select(layout))
        }
    }

    /// What a group holds of each of its rows.
    private func item(holding held: Plan.Held, in scope: Scope) -> Node? {
        switch held {
        case .nothing: return nil
        case .everything: return ClosureNode { $0.value }
        case .fields(let fields):
            let copier = FieldCopier(fields) { scope.slots?.slot(for: $0) }
            return ClosureNode { row in copier.copy(row).map { .rawObject($0) } ?? row.value }
        }
    }

    func lower(_ summary: Stage.Summary, _ node: Plan.Node, in scope: Scope) -> Lowered {
        let (span, monitor) = (node.stage.span, monitor)
        switch summary {
        case .chart:
            let width = context.options.textWidth()
            let builder: Builder = {
                DigestOperator(
                    at: span, next: $0, initial: Chart.init, add: { try $0.add($1) },
                    result: { chart, _ in Value(chart.text(width: width)) })
            }
            return (builder, scope.reshaped(as: nil))
        case .describe:
            let isShown = compiler.shownAsTable?.stages.last?.span.range == span.range
            let width = isShown ? context.options.textWidth() : nil
            let builder: Builder = {
                DigestOperator(
                    at: span, next: $0, initial: { Shape(tallies: true, foldsMaps: true) },
                    add: { try $0.add($1, monitor: monitor) },
                    merge: { $0.merge($1) },
                    result: { shape, form in
                        let description = try Description(of: shape, isSingle: form == .single, monitor: monitor)
                        return width.map { Value(description.text(width: $0)) } ?? .list(description.rows)
                    })
            }
            return (builder, scope.reshaped(as: results(of: node, in: scope)))
        case .schema(let form):
            let tallies = if case .swift(let options) = form { options.makesEnums } else { false }
            let listsFields = if case .fields = form { true } else { false }
            let builder: Builder = { [origin = scope.document, catalog = compiler.catalog] in
                DigestOperator(
                    at: span, next: $0, initial: { Shape(tallies: tallies, foldsMaps: listsFields) },
                    add: { try $0.add($1, monitor: monitor) },
                    merge: { $0.merge($1) },
                    result: { try Self.schema(form, of: $0, isSingle: $1 == .single, from: origin, in: catalog) })
            }
            return (builder, scope.reshaped(as: results(of: node, in: scope)))
        }
    }

    private static func schema(
        _ form: Stage.SchemaForm, of shape: Shape, isSingle: Bool, from origin: Origin?, in catalog: Catalog
    )
        throws -> Value
    {
        let name = try origin?.path.last ?? origin?.provenance.home()?.name.parts(separatedBy: ".").last ?? "document"
        switch form {
        case .fields: return .list(shape.fieldRows(isSingle: isSingle))
        case .jsonSchema: return shape.jsonSchema(title: Inflection.singular(of: name))
        case .swift(let options):
            let rootName = options.name ?? Inflection.singular(of: name)
            guard options.isSwiftData else {
                return Value(try SwiftModels(options).source(for: shape, named: rootName))
            }
            let home = origin?.path.isEmpty == true ? try origin?.provenance.home() : nil
            return Value(try SwiftDataModels(options, in: catalog).source(for: shape, named: rootName, in: home))
        }
    }
}
