import DocCore
import DocPlan
import DocSyntax

/// The operations that make one value of many documents.
extension NodeLowering {
    func lower(_ aggregation: Stage.Aggregation, by keys: [NamedExpression], _ node: Plan.Node, in scope: Scope) throws
        -> Lowered
    {
        let span = node.stage.span
        let compiled = try keys.map { try compiler.compile($0.expression, in: scope) }
        let grouping = zip(keys, compiled).map { (name: $0.name, node: $1.node) }
        var origins = Dictionary(zip(keys.map(\.name), compiled.map(\.origin))) { $1 }.compactMapValues { $0 }
        let output: GroupOperator.Output
        switch aggregation {
        case .items:
            output = .group(item: item(holding: node.held, in: scope))
            origins["items"] = scope.document
        case .count: output = .count(onSingle: keys.isEmpty ? compiler.objectWatch(at: span, in: scope) : nil)
        case .one(let aggregate, let value):
            output = .aggregates([(aggregate.rawValue, try aggregator(aggregate, of: [value], at: span, in: scope).0)])
        case .several(let calculation):
            return try lowerSummary(calculation, by: keys, grouping: grouping, origins: origins, node, in: scope)
        case .pivot(let column, let aggregate, let value):
            let cell = try aggregator(aggregate, of: [value].compactMap { $0 }, at: span, in: scope).0
            let builder = try lowerPivot(column, cell: cell, grouping: grouping, at: span, in: scope)
            return (builder, scope.reshaped(as: results(of: node, in: scope) { [origins] in origins[$0] }))
        }
        let origin = results(of: node, in: scope) { [origins] in origins[$0] }
        return ({ GroupOperator(keys: grouping, output: output, span: span, next: $0) }, scope.reshaped(as: origin))
    }

    /// With the origin of its result, where that is made of the values themselves.
    func aggregator(_ aggregate: Aggregate, of arguments: [Expression], at span: ScriptSpan, in scope: Scope) throws
        -> (Aggregator, Origin?)
    {
        let first = arguments.first ?? Expression(.literal(.bool(true)), span)
        for argument in arguments.prefix(aggregate == .corr ? 2 : 1) { compiler.noteNames(in: argument, scope: scope) }
        var (operand, origin) = try compiler.compile(first, in: scope)
        var percent: Number?
        if aggregate == .corr {
            let pair = [operand, try compiler.node(arguments[1], in: scope)]
            operand = ClosureNode { .list(try pair.evaluate($0)) }
        } else if aggregate == .percentile {
            percent = try placing(arguments[1].span) { try Number(percent: constant(arguments[1])) }
        }
        let watch = compiler.orderWatch(first, origin: origin, at: span)
        return (
            Aggregator(aggregate, of: operand, percent: percent, watch: watch),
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

    /// The groups' aggregates go into members that no statement names, and the items are worked out from those.
    private func lowerSummary(
        _ calculation: Stage.Calculation, by keys: [NamedExpression], grouping: [(name: String, node: Node)],
        origins: [String: Origin], _ node: Plan.Node, in scope: Scope
    ) throws -> Lowered {
        let span = node.stage.span
        let isPlain = calculation.items.map(\.expression).elementsEqual(calculation.calls, by: ===)
        let names = isPlain ? calculation.items.map(\.name) : calculation.calls.indices.map { "\0\($0)" }
        let aggregators = try calculation.calls.map {
            try aggregator($0.aggregate ?? .count, of: $0.arguments, at: $0.span, in: scope)
        }
        let output = GroupOperator.Output.aggregates(zip(names, aggregators).map { ($0, $1.0) })
        let group: Builder = {
            GroupOperator(keys: grouping, output: output, givesBareValue: false, span: span, next: $0)
        }

        let outline = Value.object(Members(keys.map { (Bytes($0.name), .null) }))
        var groups = scope.reshaped(
            as: Origin(
                Provenance(results: "group", of: scope.document, contains: { try $0(outline) }, route: { origins[$0] }))
        )
        func member(_ name: String) -> Node { ClosureNode { [name = Bytes(name)] in $0.value.member(name) ?? .null } }
        groups.substitute = { expression in
            calculation.calls.firstIndex { $0 === expression }.map { (member(names[$0]), aggregators[$0].1) }
                ?? keys.first { $0.isSpelled(as: expression) }.map { (member($0.name), origins[$0.name]) }
        }
        let (members, next) = try lowerMembers(keys + calculation.items, extendsDocument: false, node, in: groups)
        return (isPlain ? group : { group(members($0)) }, next)
    }

    /// The column is one more key, and the groups are laid out once they are all known.
    private func lowerPivot(
        _ column: Expression, cell: Aggregator, grouping: [(name: String, node: Node)], at span: ScriptSpan,
        in scope: Scope
    ) throws -> Builder {
        let value = try compiler.node(column, in: scope)
        let title = ClosureNode(at: column.span) { try PivotTable.title(of: value.evaluate($0)) }
        return { next in
            let layout = DigestOperator(
                at: column.span, next: next, initial: { PivotTable(keyCount: grouping.count) },
                add: { try $0.add($1) }, result: { table, _ in table.result })
            return GroupOperator(
                keys: grouping + [("\0", title)], output: .aggregates([("\0\0", cell)]), span: span, next: layout)
        }
    }

    /// What a group holds of each of its rows.
    private func item(holding held: Plan.Held, in scope: Scope) -> Node? {
        switch held {
        case .nothing: return nil
        case .everything: return ClosureNode { $0.value }
        case .fields(let fields):
            let (copier, arena) = (FieldCopier(fields) { scope.slots?.slot(for: $0) }, ByteArena())
            return ClosureNode { row in copier.copy(row).map { .rawObject(arena.keep($0)) } ?? row.value }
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
                    at: span, next: $0, initial: { Shape(tallies: true) }, add: { try $0.add($1, monitor: monitor) },
                    result: { shape, _ in
                        let description = try Description(of: shape, monitor: monitor)
                        return width.map { Value(description.text(width: $0)) } ?? .list(description.rows)
                    })
            }
            return (builder, scope.reshaped(as: results(of: node, in: scope)))
        case .schema(let form):
            let builder: Builder = { [origin = scope.document] in
                DigestOperator(
                    at: span, next: $0, initial: { Shape() }, add: { try $0.add($1, monitor: monitor) },
                    result: { shape, _ in try Self.schema(form, of: shape, from: origin) })
            }
            return (builder, scope.reshaped(as: results(of: node, in: scope)))
        }
    }

    private static func schema(_ form: Stage.SchemaForm, of shape: Shape, from origin: Origin?) throws -> Value {
        let name = try origin?.path.last ?? origin?.provenance.home()?.name.parts(separatedBy: ".").last ?? "document"
        switch form {
        case .fields: return .list(shape.fieldRows())
        case .jsonSchema: return shape.jsonSchema(title: Inflection.singular(of: name))
        case .swift(let typeName):
            return Value(SwiftModels(of: shape, rootName: typeName ?? Inflection.singular(of: name)).source)
        }
    }
}
