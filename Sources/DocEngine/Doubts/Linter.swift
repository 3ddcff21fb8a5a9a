import DocBase
import DocCore
import DocPlan
import DocSyntax

/// Sets up the doubts of one compilation. Each belongs to a place in the statement, and is the same object for the main
/// thread and for the workers.
struct Linter {
    let context: Context
    let role: Role
    /// The number of the use of a computed field or a function that is being compiled.
    let use: Int
    /// It is for a prefilter's tests, whose doubts only say that a row has to go on.
    let isTentative: Bool

    var isWorker: Bool { role == .worker }

    private func doubt(_ purpose: SiteID.Purpose, at span: ScriptSpan, make: () -> Doubt) -> Doubt {
        context.state(for: SiteID(purpose, at: span, use: use), make: make)
    }

    /// A worker knows less of origins than the main compiler did, so it only looks the doubt up.
    func doubt(at span: ScriptSpan, about subject: DoubtSubject = .general, inquiry: Doubt.Inquiry? = nil) -> Doubt? {
        guard !isTentative else { return doubt(.tentativeDoubt(subject), at: span) { Doubt(isTentative: true) } }
        return switch role {
        case .main: doubt(.doubt(subject), at: span) { Doubt(inquiry: inquiry) }
        case .worker: context.existingState(for: SiteID(.doubt(subject), at: span, use: use))
        case .probe: nil
        }
    }

    /// For a doubt that is to be looked into whatever the documents are.
    func inquire(at span: ScriptSpan, about subject: DoubtSubject, _ inquiry: @escaping () throws -> Diagnostic?) {
        if role == .main { try? doubt(at: span, about: subject) { _ in try inquiry() }?.raise(onWorker: false) }
    }

    /// For a doubt that the statement's text alone gives. The diagnostic has a place.
    func raiseAtOnce(about subject: DoubtSubject = .general, _ describe: () -> Diagnostic) {
        guard role == .main, case let diagnostic = describe(), let span = diagnostic.span else { return }
        try? doubt(at: span, about: subject)?.raise(onWorker: false) { diagnostic }
    }

    func raise(_ lints: @autoclosure () -> [Lint]) {
        guard role == .main else { return }
        for lint in lints() { raiseAtOnce(about: lint.isAlwaysTrue ? .sameSides : .general) { lint.diagnostic } }
    }

    // MARK: What operators report to

    func kindWatch(_ left: Origin?, _ right: Origin?, at span: ScriptSpan, in scope: Scope) -> KindWatch {
        let inquiry = KindDoubt(origins: [left, right], span: span).inquire
        return KindWatch(scope.repeats ? doubt(at: span, about: .kinds, inquiry: inquiry) : nil, isWorker: isWorker)
    }

    func dateOrderDoubt(_ expression: Expression, origin: Origin?) -> Doubt? {
        doubt(
            at: expression.span, about: .dateOrder,
            inquiry: DateOrderDoubt(origin: origin, span: expression.span).inquire)
    }

    /// For the values that an aggregate takes in.
    func watch(for aggregate: Aggregate, of expression: Expression, origin: Origin?, at span: ScriptSpan) -> OrderWatch
    {
        switch aggregate {
        case .min, .max: return orderWatch(expression, origin: origin, at: span)
        case .sum, .avg, .median, .stddev, .variance, .percentile, .corr:
            note(.arithmetic, of: origin, at: expression.span)
        case .count, .countDistinct, .first, .last, .list: break
        }
        return OrderWatch(at: span)
    }

    func zeroWatch(at span: ScriptSpan) -> ZeroWatch {
        ZeroWatch(doubt(at: span, about: .zeros), isWorker: isWorker, span: span)
    }

    /// For the values of an expression that `sort`, `min` or `max` puts in order.
    func orderWatch(_ expression: Expression, origin: Origin?, at span: ScriptSpan) -> OrderWatch {
        note(.order, of: origin, at: expression.span)
        return OrderWatch(
            mixed: doubt(at: span, about: .mixedClasses), dates: dateOrderDoubt(expression, origin: origin),
            isWorker: isWorker, span: span)
    }
}
