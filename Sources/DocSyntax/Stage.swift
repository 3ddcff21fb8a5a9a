import DocBase
import DocCore

/// One step of a pipeline. Its word is only a spelling: `kind` is the operation that it stands for.
package struct Stage: Sendable {
    /// The language of plans.
    package enum Kind: Sendable {
        case filter(Expression)
        case sort([SortTerm])
        case slice(Slice)
        case project(Projection)
        case expand(Expansion)
        case distinct(Expression, DistinctOperator.Output)
        case aggregate(Aggregation, by: [NamedExpression])
        case window(Calculation, by: [NamedExpression])
        case join(Join)
        /// What makes the documents into those of another collection.
        case diff(Expression)
        case search(Expression)
        /// The ways in which the documents break a JSON Schema.
        case validate(Expression)
        /// The documents that break it. This comes before `validate`, as it needs no order and so can use every core.
        case invalid(Expression)
        case link(Link)
        case digest(Summary)
        case export(Expression, overwrites: Bool, isHeadless: Bool)
        case add(Addition)
        case change(Change)
        /// The user changes the documents in an editor.
        case edit
        case browse
    }

    package enum Slice: Sendable {
        case limit(Expression)
        case skip(Expression)
        case first
        case last
        case limitPerGroup(Expression, by: [NamedExpression])
        case tail(Expression)
        case sample(Expression)
        case reverse
    }

    /// One value for each document.
    package enum Projection: Sendable {
        case object([NamedExpression])
        case extended([NamedExpression])
        case without([Expression])
        case value(Expression)
    }

    /// Any number of values for each document.
    package enum Expansion: Sendable {
        /// Of the document, each with one element of the list at that path.
        case copies(Expression)
        case elements(Expression)
        case fields(Unpivot)
        case leaves
    }

    package struct Unpivot: Sendable {
        package let fields: [Expression]
        /// The fields are those that stay.
        package let isExcept: Bool
        package let nameField: String
        package let valueField: String
    }

    package struct Join: Sendable {
        package enum Match: Sendable {
            /// The one between the two collections.
            case relation
            case equalFields([Expression])
            case condition(Expression)
        }

        package let other: Expression
        package let name: String
        package let keepsUnmatched: Bool
        package let match: Match

        package func matching(_ condition: Expression) -> Join {
            Join(other: other, name: name, keepsUnmatched: keepsUnmatched, match: .condition(condition))
        }
    }

    /// Named expressions over aggregates or window functions.
    package struct Calculation: Sendable {
        package let items: [NamedExpression]
        /// The outermost calls of those in the items.
        package let calls: [Expression]
    }

    /// What each group comes to.
    package enum Aggregation: Sendable {
        /// Its count and its documents.
        case items
        case count
        case one(Aggregate, of: Expression)
        case several(Calculation)
        /// A member for each value of the column. With no operand, it counts.
        case pivot(column: Expression, Aggregate, of: Expression?)
    }

    /// From references to the documents that they name.
    package enum Link: Sendable {
        case relate(Expression, to: FieldName?, as: String?)
        /// With no depth, one step, which may lead back to a starting document.
        case follow(Expression, to: FieldName?, depth: Expression?)
    }

    /// One description of all the documents.
    package enum Summary: Sendable {
        case schema(SchemaForm)
        case describe
        case chart
    }

    package enum SchemaForm: Sendable {
        case fields
        case swift(ModelOptions)
        case jsonSchema
    }

    package struct ModelOptions: Sendable {
        package var name: String?
        package var isSwiftData: Bool = false
        package var isPublic: Bool = false
        package var isSendable: Bool = false
        package var makesEnums: Bool = false
        /// The fields whose numbers are seconds since 2001. If there are none, they are told by their names.
        package var appleDates: [String]?
    }

    /// A write to a collection as a whole.
    package enum Addition: Sendable {
        case insert(Pipeline)
        case upsert(Pipeline)
        case seed(Pipeline, fallback: Pipeline?, once: Bool)
        case replace(Pipeline)
    }

    /// A write to each document that reaches it.
    package enum Change: Sendable {
        case update([Assignment])
        case fill([Assignment])
        case unset([Expression])
        case rename(Expression, to: String)
        case renameAll(toCamelCase: Bool)
        case delete(saysAll: Bool)
    }

    package let kind: Kind
    /// The word that it was written with, for messages.
    package let name: String
    package let span: ScriptSpan
    package let traits: StageTraits

    package init(kind: Kind, name: String, span: ScriptSpan) {
        self.kind = kind
        self.name = name
        self.span = span
        traits = StageTraits(of: kind)
    }

    package var expressions: [Expression] { traits.perDocument + traits.perRun }

    package var writes: Bool { if case .changes = traits.output { true } else { false } }

    package var hasEffect: Bool { if case .file = traits.output { true } else { writes } }

    /// Whether it waits for the user.
    package var isInteractive: Bool {
        switch kind {
        case .edit, .browse: true
        default: false
        }
    }

    /// Whether it passes on some of the documents that it gets, unchanged.
    package var onlyPicks: Bool { if case .same = traits.output { true } else { false } }
}

/// All that is known of an operation before it runs. Traversal, the rules, completion and `explain` go by this,
/// and never by the kind.
package struct StageTraits: Sendable {
    /// What its results are.
    package enum Output: Sendable {
        case same
        /// Objects of these members alone, and of others that have no expression.
        case object([NamedExpression], besides: [String])
        /// Objects of these keys, a `count`, and the documents as `items`.
        case groups([NamedExpression])
        case extended([NamedExpression])
        case without([Expression])
        /// Copies of the documents with something changed.
        case copies
        /// That expression's value; nil for one that is worked out from all the documents.
        case value(Expression?)
        /// Those of a list. `^` is then the document that holds them.
        case elements(Expression)
        case targets(of: Expression, FieldName?)
        /// The documents with those targets under a name.
        case related(Expression, FieldName?, as: String?)
        /// Objects of these members, which tell of whole documents.
        case report([String])
        case file
        case changes
    }

    /// Where it can run in a scan that uses every core.
    package enum Work: Sendable {
        /// On each worker, as it looks at one document at a time.
        case rowByRow
        /// On each worker, with their results put together in order.
        case mergeable
        case inOrder
    }

    /// What it does, for `explain`.
    package let action: String
    package let output: Output
    package let work: Work
    /// Its expressions that are worked out for each document.
    package private(set) var perDocument: [Expression] = []
    /// And those that are worked out once for each run.
    package private(set) var perRun: [Expression] = []
    /// It gives one result for each document, in their order.
    package private(set) var isOneForOne: Bool = false
    /// Its results are stored documents or parts of them, so that a write may follow.
    package private(set) var isStillStored: Bool = false
    /// Its results do not stem from single documents.
    package private(set) var dropsHolder: Bool = false
    /// It uses what only the statement's own thread may, even inside a subquery.
    package private(set) var staysOnOneThread: Bool = false
    /// Only making its result does, so that workers can still take its rows.
    package private(set) var finishesOnOneThread: Bool = false
    /// It holds all its results before it gives any, and can hand them to every core.
    package private(set) var sharesResults: Bool = false
    /// Its results differ each time.
    package private(set) var isVolatile: Bool = false
    /// What to do when it runs out of memory; nil if it holds little.
    package private(set) var memoryHint: String?

    private init(
        _ action: String, _ output: Output, _ work: Work, each perDocument: [Expression] = [],
        once perRun: [Expression] = []
    ) {
        self.action = action
        self.output = output
        self.work = work
        self.perDocument = perDocument
        self.perRun = perRun
        if case .same = output { isStillStored = true }
    }

    fileprivate init(of kind: Stage.Kind) {
        switch kind {
        case .filter(let condition): self.init("keeps the documents that pass", .same, .rowByRow, each: [condition])
        case .sort(let terms):
            self.init("sorts", .same, .mergeable, each: terms.map(\.expression))
            sharesResults = true
        case .slice(.limit(let count)): self.init("stops after that many", .same, .inOrder, once: [count])
        case .slice(.skip(let count)): self.init("passes over that many", .same, .inOrder, once: [count])
        case .slice(.first): self.init("stops at the first", .same, .inOrder)
        case .slice(.last): self.init("keeps the last", .same, .inOrder)
        case .slice(.limitPerGroup(let count, let keys)):
            self.init("keeps a count for each group", .same, .inOrder, each: keys.map(\.expression), once: [count])
        case .slice(.tail(let count)): self.init("holds the last so many", .same, .inOrder, once: [count])
        case .slice(.sample(let count)):
            self.init("holds that many, chosen at random", .same, .inOrder, once: [count])
            isVolatile = true
        case .slice(.reverse):
            self.init("holds every document", .same, .mergeable)
            sharesResults = true
        case .search(let text):
            self.init(
                "keeps the documents with that text anywhere", .same, .rowByRow, each: [Expression(.this, text.span)],
                once: [text])
        case .invalid(let schema):
            self.init(
                "keeps the documents that break the schema", .same, .rowByRow, each: [Expression(.this, schema.span)],
                once: [schema])
        case .validate(let schema):
            self.init(
                "says where and how they do", .report(["file", "line", "path", "keyword", "message"]), .inOrder,
                once: [schema])
            dropsHolder = true
        case .expand(.fields(let unpivot)):
            let made = [unpivot.nameField, unpivot.valueField].map {
                NamedExpression(name: $0, expression: Expression(.literal(.null), unpivot.fields[0].span))
            }
            self.init("makes a copy for each of those fields", .extended(made), .rowByRow, each: unpivot.fields)
        case .window(let calculation, let keys):
            let action = "holds every document, and works the new fields out" + (keys.isEmpty ? "" : " for each group")
            self.init(
                action, .extended(calculation.items), .mergeable, each: (calculation.items + keys).map(\.expression))
            sharesResults = true
            memoryHint = "`window` holds the operands of one group at a time; make the groups smaller with `by`"
        case .join(let join):
            let match = NamedExpression(name: join.name, expression: join.other)
            self.init(
                "holds the other side, and adds each match", .extended([match]), .rowByRow,
                each: join.match.expressions, once: [join.other])
            memoryHint = "`join` holds its other side; narrow that, as in join (C where … select …), or start from it"
        case .diff(let other):
            self.init(
                "holds the other side, and compares each document", .report(["change", "key", "field", "old", "new"]),
                .inOrder, once: [other])
            (dropsHolder, staysOnOneThread) = (true, true)
        case .project(let projection):
            self.init(of: projection)
            isOneForOne = true
        case .expand(.copies(let path)): self.init("makes a copy for each element", .copies, .rowByRow, each: [path])
        case .expand(.elements(let list)):
            self.init("goes into the elements", .elements(list), .rowByRow, each: [list])
            isStillStored = true
        case .expand(.leaves):
            self.init("goes through the values at every depth", .report(["path", "value"]), .inOrder)
            dropsHolder = true
        case .distinct(let key, let kept):
            self.init("holds each different value", kept == .values ? .value(key) : .same, .mergeable, each: [key])
            isStillStored = kept == .repeats || kept == .repeatsOfSeveral
            memoryHint = "each different value is held; narrow them with `where`"
        case .aggregate(let aggregation, let keys):
            self.init(of: aggregation, by: keys)
            if case .pivot = aggregation {} else { sharesResults = !keys.isEmpty }
            dropsHolder = true
        case .link(.relate(let path, let target, let name)):
            self.init("looks the targets up", .related(path, target, as: name), .rowByRow, each: [path])
            isOneForOne = true
        case .link(.follow(let path, let target, let depth)):
            self.init(
                "goes on to the targets", .targets(of: path, target), depth == nil ? .mergeable : .inOrder,
                each: [path],
                once: [depth].compactMap { $0 })
            (isStillStored, dropsHolder, staysOnOneThread) = (true, true, depth != nil)
        case .digest(let summary):
            let work: Work = if case .chart = summary { .inOrder } else { .mergeable }
            self.init("describes all the documents", .report(summary.fields), work)
            if case .describe = summary {
                memoryHint = "`describe` holds each field's different values; put `sample 100000` before it"
            }
            (dropsHolder, finishesOnOneThread) = (true, true)
        case .export(let file, _, _): self.init("writes a new file", .file, .inOrder, once: [file])
        case .browse: self.init("shows the results full screen, and reads them as they are needed", .file, .inOrder)
        case .edit: self.init(writing: [], supplies: [])
        case .add(let addition): self.init(writing: [], supplies: addition.supplies)
        case .change(let change): self.init(writing: change.expressions, supplies: [])
        }
    }

    private init(of projection: Stage.Projection) {
        switch projection {
        case .object(let items):
            self.init("makes an object of each", .object(items, besides: []), .rowByRow, each: items.map(\.expression))
        case .extended(let items):
            self.init("adds fields to each", .extended(items), .rowByRow, each: items.map(\.expression))
        case .without(let paths): self.init("leaves fields out of each", .without(paths), .rowByRow, each: paths)
        case .value(let value): self.init("gives that value of each", .value(value), .rowByRow, each: [value])
        }
    }

    private init(of aggregation: Stage.Aggregation, by keys: [NamedExpression]) {
        func result(named name: String) -> Output { keys.isEmpty ? .value(nil) : .object(keys, besides: [name]) }
        let (perGroup, groupKeys) = (keys.isEmpty ? "" : " for each group", keys.map(\.expression))
        let keyHint = keys.isEmpty ? nil : "each different key after `by` is held; choose a coarser one"
        switch aggregation {
        case .items:
            self.init("groups, keeping the documents as `items`", .groups(keys), .mergeable, each: groupKeys)
            memoryHint = "`group` holds the documents of each group; `count by` and `sum … by` hold one row for each"
        case .count:
            self.init("keeps a count" + perGroup, result(named: "count"), .mergeable, each: groupKeys)
            memoryHint = keyHint
        case .one(let aggregate, let value):
            let action = aggregate == .median ? "holds the numbers" : "keeps one value"
            self.init(action + perGroup, result(named: aggregate.rawValue), .mergeable, each: [value] + groupKeys)
            memoryHint = aggregate == .median ? "`median` holds every number; narrow them with `where`" : keyHint
        case .several(let calculation):
            self.init(
                "keeps the aggregates" + perGroup, .object(keys + calculation.items, besides: []), .mergeable,
                each: groupKeys + calculation.items.map(\.expression))
            memoryHint =
                keyHint
                ?? "`list`, `median`, `percentile` and `count(distinct …)` hold their values; narrow them with `where`"
        case .pivot(let column, _, let value):
            self.init(
                "keeps one value for each group and column", .object(keys, besides: []), .mergeable,
                each: groupKeys + [column, value].compactMap { $0 })
            memoryHint = keyHint
        }
    }

    private init(writing expressions: [Expression], supplies: [Pipeline]) {
        self.init(
            "works out every change, and saves them once all are allowed", .changes, .inOrder, each: expressions,
            once: supplies.map(\.expression))
        memoryHint = "a write holds its changes until they are saved; make them in parts, with `where` or `limit`"
    }
}

extension Stage.Summary {
    /// Of its rows, if it gives any.
    package var fields: [String] {
        switch self {
        case .schema(.fields): ["field", "types", "present", "example"]
        case .describe: ["field", "types", "present", "nulls", "distinct", "min", "max", "mean", "commonest"]
        case .schema, .chart: []
        }
    }
}

extension Stage.Join.Match {
    fileprivate var expressions: [Expression] {
        switch self {
        case .relation: []
        case .equalFields(let fields): fields
        case .condition(let condition): [condition]
        }
    }
}

extension Stage.Addition {
    fileprivate var supplies: [Pipeline] {
        switch self {
        case .insert(let supply), .upsert(let supply), .replace(let supply): [supply]
        case .seed(let supply, let fallback, _): [supply, fallback].compactMap { $0 }
        }
    }
}

extension Stage.Change {
    /// Those that it writes to.
    package var paths: [Expression] {
        switch self {
        case .update(let assignments), .fill(let assignments): assignments.map(\.target)
        case .unset, .rename, .renameAll, .delete: expressions
        }
    }

    /// The same change at other paths.
    package func mappingPaths(_ transform: (Expression) -> Expression) -> Stage.Change {
        func moved(_ assignment: Assignment) -> Assignment {
            var moved = assignment
            moved.target = transform(assignment.target)
            return moved
        }
        return switch self {
        case .update(let assignments): .update(assignments.map(moved))
        case .fill(let assignments): .fill(assignments.map(moved))
        case .unset(let paths): .unset(paths.map(transform))
        case .rename(let path, let name): .rename(transform(path), to: name)
        case .renameAll, .delete: self
        }
    }

    fileprivate var expressions: [Expression] {
        switch self {
        case .update(let assignments), .fill(let assignments): assignments.flatMap { [$0.target, $0.value] }
        case .unset(let paths): paths
        case .rename(let path, _): [path]
        case .renameAll, .delete: []
        }
    }
}
