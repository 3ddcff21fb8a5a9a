import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Takes one statement's result. `finish` is not called if the statement fails.
package protocol ResultSink: AnyObject {
    /// Before `start`, where there is something to say.
    func expect(_ columns: ResultColumns)
    func start(_ form: ResultForm) throws
    /// The value is valid only during the call.
    func push(_ value: Value) throws
    /// Set if it also takes the rows of a list as JSON text.
    var printing: OutputOperator.Printing? { get }
    /// The input has no more for now, so what has come should be shown.
    func pause(isLong: Bool) throws
    func finish() throws
}

extension ResultSink {
    package func expect(_ columns: ResultColumns) {}
    package var printing: OutputOperator.Printing? { nil }
    package func pause(isLong: Bool) throws {}
}

/// What the output is going to.
package struct OutputStyle {
    package var isColored: Bool = false
    /// Control characters must not get through.
    package var isTerminal: Bool = false
    /// The columns that a table must fit; nil to cut nothing.
    package var width: Int?
    /// The lines that a document may take before it is folded; nil to fold nothing.
    package var height: Int?
    /// Leave cells that look like formulas as they are.
    package var isVerbatim: Bool = false
    /// CSV and TSV have no header, and a list is a row of cells.
    package var isHeadless: Bool = false

    package init() {}
}

/// Writes a result in an output format: as it arrives where the format allows, and otherwise from a spool.
package final class ResultPrinter: ResultSink {
    private static let blockSize: Int = 128 << 10

    private let format: OutputFormat
    private let style: OutputStyle
    private let monitor: Monitor
    private let write: (Bytes) throws -> Void
    private let output: ByteBuffer = ByteBuffer(capacity: 4 << 10)
    private let json: JSONWriter
    private let started: Double = Clock.seconds
    private var form: ResultForm = .nothing
    private var count: Int = 0
    private var columns: ResultColumns?
    private var grid: (any Grid)?
    /// Whether the grid's head has been written, so that rows go straight out.
    private var isGridSettled: Bool = false
    private let spool: Spool = Spool()

    /// `write` gets the text in blocks, which are valid only during the call.
    package init(format: OutputFormat, style: OutputStyle, monitor: Monitor, write: @escaping (Bytes) throws -> Void) {
        self.format = format
        self.style = style
        self.monitor = monitor
        self.write = write
        json = JSONWriter(
            to: output, isIndented: format == .json, isColored: style.isColored && (format == .json || format == .jsonl)
        )
    }

    /// What it has written as CSV or TSV.
    package var writtenTable: WrittenTable? { format == .markdown ? nil : (grid as? DelimitedGrid)?.written }

    package func expect(_ columns: ResultColumns) {
        self.columns = columns
    }

    package func start(_ form: ResultForm) {
        self.form = form
        switch format {
        case _ where form == .text: grid = nil
        case .csv, .tsv, .markdown:
            grid = DelimitedGrid(format: format, style: style, titlesIfEmpty: columns?.selected ?? [])
        case .table:
            grid = form == .list ? TableGrid(style: style, started: started, featuring: columns?.featured ?? []) : nil
        case .json, .jsonl, .raw, .yaml, .toml: grid = nil
        }
    }

    package func push(_ value: Value) throws {
        count += 1
        if let grid, isGridSettled || count > grid.rowsToMeasure {
            try writeMeasuredRows(of: grid)
            grid.writeRow(value, to: output)
            return output.count >= Self.blockSize ? try flush() : ()
        }
        if let grid {
            grid.measure(value)
            json.write(value)
            try monitor.requireWholeWalks()
            output.append(UInt8.lineFeed)
            try spool.append(output.borrowed)
            return output.truncate()
        }
        if format == .yaml, form != .text {
            output.append(try form == .list ? YAMLWriter().entry(value) : YAMLWriter().document(value))
        } else if format == .toml, form != .text {
            try writeTOML(form == .list ? .list([value]) : value)
        } else if format == .json, form == .list {
            output.append(count == 1 ? UInt8.openBracket : UInt8.comma)
            json.startLine(depth: 1)
            json.write(value, depth: 1)
        } else {
            writeAlone(value)
            output.append(UInt8.lineFeed)
        }
        if output.count >= Self.blockSize { try flush() }
    }

    /// The rows of a list are written one by one, each as an element of one array of tables.
    private func writeTOML(_ value: Value) throws {
        guard form != .list || value.isEmptyContainer || value.containsElement(where: \.isObject) else {
            throw Diagnostic(
                "TOML holds named values, and a row is \(value.asList[0].described)",
                hint: "give the list a name: {values: (…)}")
        }
        let writer = TOMLWriter(nullHint: "leave the field out with `without`, or give it a value with `??`")
        output.append((count > 1 ? "\n" : "") + (try writer.document(value, listedAs: columns?.listName ?? "rows")))
    }

    package var printing: OutputOperator.Printing? {
        guard format == .json || format == .jsonl else { return nil }
        return OutputOperator.Printing(isIndented: format == .json, isColored: style.isColored) { [self] batch in
            if format == .json, count == 0 { batch.text.start[0] = .openBracket }
            count += batch.count
            output.append(batch.text.borrowed)
            if output.count >= Self.blockSize { try flush() }
        }
    }

    private func writeAlone(_ value: Value) {
        if let text = value.text, form == .text || format == .raw {
            output.append(text)
        } else if format == .table {
            output.append(DetailView(style: style).text(of: value))
        } else {
            json.write(value)
        }
    }

    private func writeMeasuredRows(of grid: any Grid) throws {
        guard !isGridSettled else { return }
        isGridSettled = true
        grid.writeHead(to: output)
        let rows = JSONText(name: "the result", content: try spool.finish(), isStrict: false)
        try TableScan.run(.sequence(from: 0), in: rows, monitor: monitor) { row in
            grid.writeRow(row.value, to: output)
            if output.count >= Self.blockSize { try flush() }
            return true
        }
    }

    package func pause(isLong: Bool) throws {
        if isLong, count > 0, let grid, grid.rowsToMeasure < .max { try writeMeasuredRows(of: grid) }
        if isGridSettled || grid == nil, output.count > 0 { try flush() }
    }

    package func finish() throws {
        if let grid {
            try writeMeasuredRows(of: grid)
            grid.writeFoot(to: output)
        } else if form == .nothing {
            try push(.null)
        } else if form == .list, count == 0, format == .yaml || format == .toml {
            if format == .yaml { output.append("[]\n") } else { try writeTOML(.list([])) }
        } else if format == .json, form == .list {
            output.append(count == 0 ? "[]\n" : "\n]\n")
        }
        try flush()
    }

    private func flush() throws {
        try monitor.check()
        let isEscaped = !style.isTerminal || (format == .table && form != .text)
        try write(
            isEscaped
                ? output.borrowed
                : Display.escapedLines(output.borrowed, isJSON: form != .text && (format == .json || format == .jsonl)))
        output.truncate()
    }
}

/// A format with columns, which must see every row before it can write the first.
protocol Grid: AnyObject {
    /// After this many rows the columns are settled, and the rest is written as it comes.
    var rowsToMeasure: Int { get }
    func measure(_ row: Value)
    func writeHead(to output: ByteBuffer)
    func writeRow(_ row: Value, to output: ByteBuffer)
    func writeFoot(to output: ByteBuffer)
}
