import DocBase

/// Makes a CSV text's documents while it is being surveyed, by types that its first rows suggest. That spares the
/// second pass. A block is written only once its cells are known to fit those types.
package final class GuessedRows: BlockSource {
    package struct Block {
        fileprivate let job: RowSurvey.Job
        fileprivate let chunk: Chunk
    }

    private let survey: RowSurvey
    private let writer: RowWriter
    private let fields: [SlotField]
    private let guess: ColumnKinds

    package init(_ survey: RowSurvey, guess: ColumnKinds, writer: RowWriter, fields: [SlotField]) {
        self.survey = survey
        self.guess = guess
        self.writer = writer
        self.fields = fields
    }

    /// Either visits every row and completes the survey, or throws `WrongGuess`. An error may come of the guess too.
    package func scan(parallel: ParallelPlan?, monitor: Monitor, visit: (borrowing Row) throws -> Bool) throws {
        do {
            if try BlockScan(self, parallel: parallel, monitor: monitor).run(visit: visit) { return }
        } catch let error as Diagnostic where error.kind != .cancelled {}
        throw WrongGuess()
    }

    package func makeBlock() -> Block {
        Block(job: survey.makeJob(), chunk: Chunk(text: survey.text, container: .sequence(from: 0), fields: fields))
    }

    package func claim(_ block: Block) -> Bool { survey.claim(block.job) }

    package func fill(_ block: Block) -> Chunk? {
        survey.work(on: block.job)
        return block.job.findings.map { guess.holds(with: $0.kinds, quotes: $0.quotes) } == true ? write(block) : nil
    }

    package func settle(_ block: Block, filled: Chunk?) throws -> Chunk? {
        guard let isReadAgain = try survey.merge(block.job) else { return nil }
        guard guess.holds(with: survey.findings.kinds, quotes: survey.findings.quotes) else { throw WrongGuess() }
        guard isReadAgain || filled == nil else { return filled }
        // Another chunk, so that what a worker has made of the first does not count.
        return write(Block(job: block.job, chunk: makeBlock().chunk))
    }

    private func write(_ block: Block) -> Chunk {
        writer.write(block.job.window, into: block.chunk)
        block.chunk.origin = nil
        return block.chunk
    }
}
