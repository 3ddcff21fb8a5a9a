import DocCore
import DocEngine
import DocOutput

/// A printer with something to do after its last output.
final class FinishingSink: ResultSink {
    private let printer: ResultPrinter
    private let afterwards: () throws -> Void

    init(_ printer: ResultPrinter, afterwards: @escaping () throws -> Void) {
        self.printer = printer
        self.afterwards = afterwards
    }

    func expect(_ columns: ResultColumns) { printer.expect(columns) }
    var printing: OutputOperator.Printing? { printer.printing }
    func start(_ form: ResultForm) { printer.start(form) }

    func push(_ value: Value) throws { try printer.push(value) }

    func pause(isLong: Bool) throws { try printer.pause(isLong: isLong) }

    func finish() throws {
        try printer.finish()
        try afterwards()
    }
}
