import DocBase
import DocCore

/// The rows that a database's open transaction has changed, as they were and as they are, for `undo`.
///
/// An *image* is a row in a form of its driver's own, which loses nothing. A *step* is one write, with the rows that
/// the database's foreign keys changed along with it.
package final class RowJournal {
    package enum Change: String {
        case inserted, updated, deleted
    }

    /// Rows of one table that changed in one way. Each is a line with the list of its old and its new image.
    package struct Block {
        package let step: Int
        package let table: String
        /// Differs if the images no longer fit the table.
        package let layout: String
        package let change: Change
        /// A foreign key has changed them.
        package let isCascade: Bool
        package var range: Range<Int>

        package init(step: Int, table: String, layout: String, change: Change, isCascade: Bool, range: Range<Int>) {
            (self.step, self.table, self.layout) = (step, table, layout)
            (self.change, self.isCascade, self.range) = (change, isCascade, range)
        }
    }

    /// What a failed statement goes back to.
    package struct Savepoint {
        fileprivate let blockCount: Int
        fileprivate let obstacle: String?
        fileprivate let preview: [String]
    }

    private static let blockSize: Int = 1 << 20

    package private(set) var blocks: [Block] = []
    /// Why the transaction cannot be undone, in words that follow "as".
    package private(set) var obstacle: String?
    /// The first documents that changed, each behind a `+` or a `-`.
    package var preview: [String] = []
    private let isWanted: Bool
    private let byteLimit: Int
    private let spool: Spool = Spool()
    private let line: ByteBuffer = ByteBuffer()
    private var step: Int = 0

    package init(options: SessionOptions) {
        isWanted = options.keepsUndoHistory && options.stateFolder != nil && !options.isDryRun
        byteLimit = options.undoByteLimit
    }

    package var isRecording: Bool { isWanted && obstacle == nil }
    package var isEmpty: Bool { blocks.isEmpty && obstacle == nil }
    package var savepoint: Savepoint { Savepoint(blockCount: blocks.count, obstacle: obstacle, preview: preview) }

    package func rollBack(to savepoint: Savepoint) {
        blocks.removeLast(blocks.count - savepoint.blockCount)
        (obstacle, preview) = (savepoint.obstacle, savepoint.preview)
    }

    package func giveUp(because reason: String) { obstacle = obstacle ?? reason }

    package func beginStep() { step += 1 }

    /// An image is null where there is no row.
    package func add(old: Value, new: Value, table: String, layout: String, isCascade: Bool) {
        guard isRecording else { return }
        line.truncate()
        line.append("[")
        line.append(old.rawContainer ?? old.json)
        line.append(",")
        line.append(new.rawContainer ?? new.json)
        line.append("]\n")
        guard spool.count + line.count <= byteLimit else {
            return giveUp(because: "its record would pass the \(byteLimit >> 20) MiB of the undo history")
        }
        let (start, change): (Int, Change) = (spool.count, old.isNull ? .inserted : new.isNull ? .deleted : .updated)
        do { try spool.append(line.borrowed) } catch {
            return giveUp(because: "docshell " + ((error as? Diagnostic)?.message ?? "cannot keep its record"))
        }
        if let last = blocks.last, last.step == step, last.change == change, last.isCascade == isCascade,
            last.range.count < Self.blockSize, last.table == table
        {
            blocks[blocks.count - 1].range = last.range.lowerBound..<spool.count
        } else {
            blocks.append(
                Block(
                    step: step, table: table, layout: layout, change: change, isCascade: isCascade,
                    range: start..<spool.count))
        }
    }

    package func text(of block: Block) throws -> Bytes { try spool.bytes(block.range) }
}

/// A journal as it has been saved.
package protocol RecordedRows {
    var blocks: [RowJournal.Block] { get }
    /// A crash has left it unknown whether the transaction was committed.
    var isUnsure: Bool { get }

    func rows(of block: RowJournal.Block) throws -> [(old: Value, new: Value)]
}

/// The database is no longer as a recorded transaction left it.
package struct RowsHaveChanged: Error {
    package let detail: String

    package init(_ detail: String) { self.detail = detail }
}
