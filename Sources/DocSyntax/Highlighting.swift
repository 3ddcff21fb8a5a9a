import DocBase
import DocCore

/// What the parts of a statement are, for colouring it while it is typed. It goes by the parser's own reading.
package struct Highlighting {
    package enum Role {
        case keyword, function, variable, string, constant, comment
    }

    /// In bytes, in order.
    package private(set) var spans: [(range: Range<Int>, role: Role)] = []
    /// For the offset of each bracket that is paired, that of its partner.
    package private(set) var partners: [Int: Int] = [:]

    private let script: Script
    private let keywordStarts: Set<Int>

    package init(of text: String, functions: [FunctionSignature]) {
        script = Script(name: "", text: text)
        let tokens = Lexer.leadingTokens(of: script)
        keywordStarts = Parser.keywordStarts(among: tokens, of: script, functions: functions)
        add(tokens, from: 0)
        addComments(in: tokens[tokens.count - 1].range.upperBound..<script.bytes.count)
    }

    private mutating func add(_ tokens: [Token], from start: Int) {
        var (open, end) = ([Token](), start)
        for (token, next) in zip(tokens, tokens.dropFirst()) {
            addComments(in: end..<token.range.lowerBound)
            end = token.range.upperBound
            switch token.kind {
            case .word(let word):
                let isCall = next.symbol == "(" && !next.followsSpace
                if ["true", "false", "null"].contains(word) {
                    spans.append((token.range, .constant))
                } else if keywordStarts.contains(token.range.lowerBound) || isCall {
                    spans.append((token.range, keywordStarts.contains(token.range.lowerBound) ? .keyword : .function))
                }
            case .variable: spans.append((token.range, .variable))
            case .number: spans.append((token.range, .constant))
            case .string(let parts): addString(token.range, parts: parts)
            case .symbol("("), .symbol("["), .symbol("{"): open.append(token)
            case .symbol(let symbol):
                guard let opener = open.last, ["()", "[]", "{}"].contains((opener.symbol ?? "") + symbol) else { break }
                partners[opener.range.lowerBound] = token.range.lowerBound
                partners[token.range.lowerBound] = open.removeLast().range.lowerBound
            case .quotedName, .fault, .end: break
            }
        }
    }

    private mutating func addString(_ range: Range<Int>, parts: [Token.StringPart]) {
        var start = range.lowerBound
        for case .code(let tokens) in parts {
            spans.append((start..<tokens[0].range.lowerBound, .string))
            add(tokens, from: tokens[0].range.lowerBound)
            start = tokens[tokens.count - 1].range.upperBound
        }
        spans.append((start..<range.upperBound, .string))
    }

    /// Between two tokens there is nothing but white space and comments.
    private mutating func addComments(in gap: Range<Int>) {
        guard let start = script.bytes[gap].firstIndex(where: { !$0.isWhitespace }),
            script.bytes[start] == UInt8(ascii: "#")
        else { return }
        spans.append((start..<gap.upperBound, .comment))
    }
}

extension Script {
    /// Whether it starts as a stage does, and so may go on from an earlier query. It gives the stage's word.
    package var leadingStageWord: String? {
        let tokens = Lexer.leadingTokens(of: self)
        if tokens[0].symbol == "|" { return "|" }
        guard let word = tokens[0].word, StageDeclaration.named(word) != nil,
            tokens[1].followsSpace || !["(", ".", "[", "-"].contains(tokens[1].symbol),
            !["browse", "edit"].contains(word) || tokens[1].name == nil,
            word != "validate" || !tokens.contains(where: { $0.word == "against" })
        else { return nil }
        return word
    }
}
