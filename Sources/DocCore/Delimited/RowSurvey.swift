import CDocScan

/// One pass over all the rows of a CSV text, on every core. It checks them, and sees what some columns hold.
package final class RowSurvey {
    /// What some rows have shown. Places are offsets in the text.
    package struct Findings {
        package var rowCount: Int = 0
        /// Those with a row after them.
        package var emptyRowCount: Int = 0
        fileprivate var lastEmptyRowCount: Int = 0
        package var repeatedHeader: Int?
        /// The line of the last row.
        package var lastRow: Range<Int>?
        /// For each column; nothing for one that was not asked for.
        package var kinds: [CellKinds]
    }

    fileprivate enum Fault {
        case window(CellWindow.Fault)
        case badByte(Int)
        case longRow(Int, cellCount: Int)
    }

    /// What one thread works in.
    package final class Job {
        package let window: CellWindow
        fileprivate var range: Range<Int> = 0..<0
        fileprivate var outcome: (findings: Findings, fault: Fault?)?
        /// The columns that it has not seen to be text.
        fileprivate var undecided: [Int]

        /// Of its window's columns; nil if that is not read, or has a fault.
        package var kinds: [CellKinds]? { outcome?.fault == nil ? outcome?.findings.kinds : nil }

        fileprivate init(window: CellWindow, columns: [Int]) {
            self.window = window
            undecided = columns
        }
    }

    package private(set) var findings: Findings
    /// Where the blocks start, and then the end.
    package private(set) var bounds: [Int]
    package let text: JSONText
    private let separator: UInt8
    private let header: Bytes?
    private let columnCount: Int

    private let columns: [Int]
    private let monitor: Monitor
    private let start: Int
    private let blockSize: Int
    private var claimed: Int

    /// `header` is that line, if there is one.
    package init(
        of text: JSONText, from start: Int, separator: UInt8, header: Bytes?, columnCount: Int, columns: [Int],
        monitor: Monitor
    ) {
        self.text = text
        self.separator = separator
        self.header = header
        self.columnCount = columnCount
        self.columns = columns
        self.monitor = monitor
        self.start = start
        (findings, bounds) = (Findings(kinds: Array(repeating: [], count: columnCount)), [start])
        (claimed, blockSize) = (start, monitor.tuning.split(blockSize: 48 << 10).chunkSize)
    }

    /// Throws the first fault in the text.
    package func run() throws {
        let threads = max(1, min(monitor.tuning.split(blockSize: 0).threadCount, text.content.count / blockSize / 4))
        _ = try OrderedJobs.run(threads: threads, makeJob: makeJob, claim: claim) { job, _ in
            work(on: job)
        } merge: { job in
            _ = try merge(job)
            return true
        }
    }

    func makeJob() -> Job { Job(window: CellWindow(on: text.content, separator: separator), columns: columns) }

    package func claim(_ job: Job) -> Bool {
        job.range = claimed..<claimed + blockSize
        claimed += blockSize
        return job.range.lowerBound < text.content.count
    }

    package func work(on job: Job) {
        let (offset, limit) = (job.range.lowerBound, job.range.upperBound)
        let isRead =
            offset > start
            && (try? job.window.readGuessing(from: offset, until: limit, columnCount: columnCount)) != nil
        job.outcome = isRead ? look(at: job.window, columns: job.undecided) : nil
    }

    /// Returns whether the job's window had to be read again; nil if its rows were all in the one before.
    package func merge(_ job: Job) throws -> Bool? {
        try monitor.report("reading \(text.name)", done: job.range.lowerBound, of: text.content.count, .bytes)
        let reached = bounds[bounds.count - 1]
        guard reached < min(job.range.upperBound, text.content.count) else { return nil }
        let isReadAgain = job.kinds == nil || job.window.range.lowerBound != reached
        if isReadAgain {
            try job.window.read(from: reached, until: job.range.upperBound)
            job.outcome = look(at: job.window, columns: job.undecided)
        }
        guard let (new, fault) = job.outcome else { return nil }
        if let fault { throw describe(fault) }
        bounds.append(job.window.range.upperBound)
        for column in job.undecided { findings.kinds[column].formUnion(new.kinds[column]) }
        job.undecided.removeAll { findings.kinds[$0].contains(.text) }
        findings.rowCount += new.rowCount
        findings.repeatedHeader = findings.repeatedHeader ?? new.repeatedHeader
        if new.rowCount > 0 {
            findings.lastRow = new.lastRow
            findings.emptyRowCount += findings.lastEmptyRowCount + new.emptyRowCount
            findings.lastEmptyRowCount = 0
        }
        findings.lastEmptyRowCount += new.lastEmptyRowCount
        return isReadAgain
    }

    private func look(at window: CellWindow, columns: [Int]) -> (Findings, Fault?) {
        var new = Findings(kinds: Array(repeating: [], count: columnCount))
        let (rows, count, columnCount, headerSize) = (window.rows, window.rowCount, columnCount, header?.count ?? -1)
        var fault = window.firstBadByte.map(Fault.badByte)
        for index in 0..<count {
            let row = rows[index]
            guard !row.isEmpty else {
                new.lastEmptyRowCount &+= 1
                continue
            }
            (new.rowCount, new.emptyRowCount, new.lastEmptyRowCount) = (
                new.rowCount &+ 1, new.emptyRowCount &+ new.lastEmptyRowCount, 0
            )
            // A file that has been joined on may have brought its byte-order mark.
            if row.line.count == headerSize &+ (row.line.start.pointee == 0xEF ? 3 : 0), new.repeatedHeader == nil,
                header.map(row.line.hasSuffix) == true
            {
                new.repeatedHeader = window.range(of: row.line).lowerBound
            }
            guard row.count > columnCount, fault == nil else { continue }
            fault = .longRow(window.range(of: row.cell(columnCount)).lowerBound, cellCount: row.count)
        }
        if new.rowCount > 0 { new.lastRow = window.range(of: rows[count - 1 - new.lastEmptyRowCount].line) }
        for column in columns {
            new.kinds[column] = Self.kinds(of: column, in: rows, count: count, allowsComma: separator == .semicolon)
        }
        return (new, fault ?? window.fault.map(Fault.window))
    }

    private static func kinds(of column: Int, in rows: CellWindow.Rows, count: Int, allowsComma: Bool) -> CellKinds {
        var kinds: CellKinds = []
        for index in 0..<count {
            let cell = rows[index].cell(column)
            guard cell.count > 0 else { continue }
            if dsh_find_not_digit(cell.start) - cell.start == cell.count, cell.start.pointee != .digitZero {
                kinds.insert(.number)
                continue
            }
            kinds.formUnion(CellKinds(of: cell, allowsComma: allowsComma))
            if kinds.contains(.text) { break }
        }
        return kinds
    }

    private func describe(_ fault: Fault) -> Diagnostic {
        switch fault {
        case .window(let fault): return text.describe(fault)
        case .badByte(let offset): return text.describeBadByte(at: offset)
        case .longRow(let offset, let cellCount):
            let (mark, first) = (
                Value(String(Unicode.Scalar(separator))).brief, header == nil ? "the first rows have" : "the header has"
            )
            return text.diagnostic(
                "this row has \(cellCount.counted("cell")), and \(first) \(columnCount.grouped)", at: offset,
                hint: columnCount == 1 && separator == .comma
                    ? #"if these are decimal commas, load it with separator ";"; if not, the cell needs quotes"#
                    : "a cell that holds \(mark) needs quotes around it, and so does a title above the header")
        }
    }
}

extension JSONText {
    package func describe(_ fault: CellWindow.Fault) -> Diagnostic {
        let doubling = "close it at the cell's end, and write a quote inside a cell as two"
        return switch fault {
        case .unclosedQuote(let offset):
            diagnostic("the quote that opens this cell is not closed", at: offset, hint: doubling)
        case .badQuote(let offset, let opener):
            diagnostic(
                "the quote that opens this cell is not closed: the next one, at line \(position(of: offset).line), column \(position(of: offset).column), has text after it",
                at: opener, hint: doubling)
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
