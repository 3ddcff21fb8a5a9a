import CDocScan
import DocBase

/// One pass over all the rows of a CSV text, on every core. It checks them, and sees what some columns hold.
package final class RowSurvey {
    /// What some rows have shown. Places are offsets in the text.
    package struct Findings {
        package var rowCount: Int = 0
        /// Those with a row after them.
        package var emptyRowCount: Int = 0
        fileprivate var lastEmptyRowCount: Int = 0
        package var commentCount: Int = 0
        package var headerCount: Int = 0
        package var quotes: CellQuotes = []
        /// The line of the last row.
        package var lastRow: Range<Int>?
        /// For each column; nothing for one that was not asked for.
        package var kinds: [CellKinds]
        /// Of the cells such as `#N/A`, for each column that is not text.
        package var markerCounts: [Int]

        fileprivate init(columnCount: Int) {
            (kinds, markerCounts) = (Array(repeating: [], count: columnCount), Array(repeating: 0, count: columnCount))
        }
    }

    fileprivate enum Fault {
        case window(CellWindow.Fault)
        case badByte(Int)
        case longRow(Int, cellCount: Int)
        case unclearQuote(Int)
    }

    /// What one thread works in.
    package final class Job {
        package let window: CellWindow
        fileprivate var range: Range<Int> = 0..<0
        fileprivate var outcome: (findings: Findings, fault: Fault?)?
        /// The columns that it has not seen to be text.
        fileprivate var undecided: [Int]

        /// Of its window; nil if that is not read, or has a fault.
        var findings: Findings? { outcome?.fault == nil ? outcome?.findings : nil }

        fileprivate init(window: CellWindow, columns: [Int]) {
            self.window = window
            undecided = columns
        }
    }

    package private(set) var findings: Findings
    /// Where the blocks start, and then the end.
    package private(set) var bounds: [Int]
    /// How many rows lie before each of those.
    package private(set) var rowsBefore: [Int] = [0]
    package let text: JSONText
    private let layout: RowLayout
    private let doubtsQuotes: Bool
    private let columns: [Int]
    private let monitor: Monitor
    private let start: Int
    private let blockSize: Int
    private var claimed: Int

    /// `doubtsQuotes`: the text may be TSV that knows no quoting.
    package init(
        of text: JSONText, from start: Int, layout: RowLayout, doubtsQuotes: Bool, columns: [Int], monitor: Monitor
    ) {
        self.text = text
        self.layout = layout
        self.doubtsQuotes = doubtsQuotes
        self.columns = columns
        self.monitor = monitor
        self.start = start
        (findings, bounds) = (Findings(columnCount: layout.columnCount), [start])
        (claimed, blockSize) = (start, monitor.tuning.split(blockSize: 48 << 10).chunkSize)
    }

    /// Throws the first fault in the text.
    package func run() throws {
        let threads = max(1, min(monitor.tuning.split(blockSize: 0).threadCount, text.content.count / blockSize / 4))
        _ = try Scheduler.run(threads: threads, makeJob: makeJob, claim: claim) { job, _ in
            work(on: job)
        } merge: { job in
            _ = try merge(job)
            return true
        }
    }

    func makeJob() -> Job { Job(window: CellWindow(on: text.content, layout: layout), columns: columns) }

    package func claim(_ job: Job) -> Bool {
        job.range = claimed..<claimed + blockSize
        claimed += blockSize
        return job.range.lowerBound < text.content.count
    }

    package func work(on job: Job) {
        let (offset, limit) = (job.range.lowerBound, job.range.upperBound)
        let isRead =
            offset > start
            && (try? job.window.readGuessing(from: offset, until: limit)) != nil
        job.outcome = isRead ? look(at: job.window, columns: job.undecided) : nil
    }

    /// Returns whether the job's window had to be read again; nil if its rows were all in the one before.
    package func merge(_ job: Job) throws -> Bool? {
        try monitor.report("reading \(text.name)", done: job.range.lowerBound, of: text.content.count, .bytes)
        let reached = bounds[bounds.count - 1]
        guard reached < min(job.range.upperBound, text.content.count) else { return nil }
        let isReadAgain = job.findings == nil || job.window.range.lowerBound != reached
        if isReadAgain {
            try job.window.read(from: reached, until: job.range.upperBound)
            job.outcome = look(at: job.window, columns: job.undecided)
        }
        guard let (new, fault) = job.outcome else { return nil }
        if let fault { throw describe(fault) }
        bounds.append(job.window.range.upperBound)
        for column in job.undecided {
            findings.kinds[column].formUnion(new.kinds[column])
            findings.markerCounts[column] += new.markerCounts[column]
        }
        findings.quotes.formUnion(new.quotes)
        job.undecided.removeAll { findings.kinds[$0].contains(.text) }
        findings.rowCount += new.rowCount
        rowsBefore.append(findings.rowCount)
        findings.commentCount += new.commentCount
        findings.headerCount += new.headerCount
        if new.rowCount > 0 {
            findings.lastRow = new.lastRow
            findings.emptyRowCount += findings.lastEmptyRowCount + new.emptyRowCount
            findings.lastEmptyRowCount = 0
        }
        findings.lastEmptyRowCount += new.lastEmptyRowCount
        return isReadAgain
    }

    private func look(at window: CellWindow, columns: [Int]) -> (Findings, Fault?) {
        var new = Findings(columnCount: layout.columnCount)
        let (rows, count, columnCount) = (window.rows, window.rowCount, layout.columnCount)
        let checksQuotes = doubtsQuotes && window.needsEscapes
        var (fault, last, wantsQuotes) = (window.firstBadByte.map(Fault.badByte), -1, true)
        for index in 0..<count {
            let row = rows[index]
            switch rows.role(of: row) {
            case .empty: new.lastEmptyRowCount &+= 1
            case .comment: new.commentCount &+= 1
            case .header: new.headerCount &+= 1
            case .data:
                (new.rowCount, new.emptyRowCount, new.lastEmptyRowCount, last) = (
                    new.rowCount &+ 1, new.emptyRowCount &+ new.lastEmptyRowCount, 0, index
                )
                if wantsQuotes {
                    for column in 0..<row.count {
                        new.quotes.formUnion(CellQuotes(of: row.cell(column), in: layout.syntax))
                    }
                    wantsQuotes = !new.quotes.contains(.bare)
                }
                if row.count > columnCount || checksQuotes, fault == nil { fault = self.fault(in: row, of: window) }
            }
        }
        if last >= 0 { new.lastRow = window.range(of: rows[last].line) }
        let hasOtherLines = new.commentCount + new.headerCount > 0
        for column in columns {
            (new.kinds[column], new.markerCounts[column]) =
                kinds(of: column, in: rows, count: count, hasOtherLines: hasOtherLines, hasBareCells: !wantsQuotes)
        }
        return (new, fault ?? window.fault.map(Fault.window))
    }

    @inline(never)
    private func fault(in row: CellRow, of window: CellWindow) -> Fault? {
        if doubtsQuotes, row.line.contains(.quote),
            let column = (0..<row.count).first(where: { row.cell($0).contains { $0 == .tab || $0.isLineEnd } }),
            layout.fitsEachLine(of: row.line)
        {
            return .unclearQuote(window.range(of: row.cell(column)).lowerBound)
        }
        guard row.count > layout.columnCount,
            let extra = (layout.columnCount..<row.count).first(where: {
                !layout.syntax.unquoted(row.cell($0)).trimmed.isEmpty
            })
        else { return nil }
        return .longRow(window.range(of: row.cell(extra)).lowerBound, cellCount: row.count)
    }

    private func kinds(of column: Int, in rows: CellWindow.Rows, count: Int, hasOtherLines: Bool, hasBareCells: Bool)
        -> (CellKinds, markerCount: Int)
    {
        var (kinds, markerCount, syntax): (CellKinds, Int, CellSyntax) = ([], 0, layout.syntax)
        let allowsComma = syntax.separator == .semicolon
        for index in 0..<count {
            let cell = rows[index].cell(column)
            guard cell.count > 0, !hasOtherLines || rows.role(of: rows[index]) == .data else { continue }
            if dsh_find_not_digit(cell.start) - cell.start == cell.count, cell.start.pointee != .digitZero {
                kinds.formUnion([.number, .bareDigits])
                continue
            }
            if cell.start.pointee.isDigit, let number = CellKinds.number(cell, allowsComma: allowsComma) {
                kinds.formUnion(number)
                continue
            }
            let own = syntax.kinds(of: cell)
            kinds.formUnion(own)
            if own == .missing { markerCount &+= 1 }
            if hasBareCells, own.contains(.quotedValue) { kinds.insert(.text) }
            if kinds.contains(.text) { break }
        }
        return (kinds, markerCount)
    }

    private func describe(_ fault: Fault) -> Diagnostic {
        let (separator, columnCount) = (layout.syntax.separator, layout.columnCount)
        switch fault {
        case .window(let fault): return text.describe(fault, separator: separator)
        case .badByte(let offset): return text.describeBadByte(at: offset)
        case .unclearQuote(let offset):
            return text.diagnostic(
                "it is ambiguous whether this quote is text, or opens a cell that goes on past a tab or a line end",
                at: offset, hint: "load it with `quotes none` if each line is a row, and else with `quotes double`")
        case .longRow(let offset, let cellCount):
            let mark = Value(String(Unicode.Scalar(separator))).brief
            let first = layout.header == nil ? "the first rows have" : "the header has"
            return text.diagnostic(
                "this row has \(cellCount.counted("cell")), and \(first) \(columnCount.grouped)", at: offset,
                hint: columnCount == 1 && separator == .comma
                    ? #"if these are decimal commas, load it with separator ";"; if not, the cell needs quotes"#
                    : "a cell that holds \(mark) needs quotes around it; `preamble N` passes over N lines above the header"
            )
        }
    }
}

extension RowLayout {
    /// Whether each line of a row would have the header's cells if its quotes were text.
    package func fitsEachLine(of row: Bytes) -> Bool {
        row.split(whereSeparator: \.isLineEnd).allSatisfy { $0.count { $0 == syntax.separator } == columnCount - 1 }
    }
}

extension JSONText {
    package func describe(_ fault: CellWindow.Fault, separator: UInt8) -> Diagnostic {
        let doubling = "close it at the cell's end, and write a quote inside a cell as two"
        let usual = separator == .tab ? "if quotes are plain text in this file, load it with `quotes none`" : doubling
        return switch fault {
        case .unclosedQuote(let offset):
            diagnostic("the quote that opens this cell is not closed", at: offset, hint: usual)
        case .badQuote(let offset, let opener):
            diagnostic(
                "the quote that opens this cell is not closed: the next one, at line \(position(of: offset).line), column \(position(of: offset).column), has text after it",
                at: opener,
                hint: (try? content.bytes(offset - 1..<offset))?.first == .backslash
                    ? "if a backslash escapes a quote in this file, load it with `quotes backslash`" : usual)
        case .hugeRow(let offset):
            diagnostic("this row is longer than the limit of \(Limits.rowBytes >> 20) MiB", at: offset)
        }
    }

    package func describeBadByte(at offset: Int) -> Diagnostic {
        let byte = (try? content.bytes(offset..<offset + 1))?.first ?? 0
        return byte == 0
            ? diagnostic(
                "the file holds a zero byte, so it is not UTF-8 text", at: offset,
                hint: encodingHint.substituting("windows-1252", with: "utf-16le"))
            : diagnostic(
                "the byte 0x\(String(byte, radix: 16, uppercase: true)) is not UTF-8", at: offset, hint: encodingHint)
    }
}
