# An IT help desk bot in Home Assistant's sentence format: msim train examples/helpdesk.yaml --out model
language: en

intents:
  request_access:
    data:
      - sentences:
          - "<i_want> access to {app}"
          - "<can_you> (give|grant) (me|my colleague|the team) (access|permission|rights) (to|for) {app}"
          - "<can_you> (add|invite) (me|him|her|us) to {app}"
          - "<i_want> (a|an) {app} (account|license|login|seat)"
          - "<can_you> (create|set up|open) an account for me (on|in) {app}"
          - "how (do|can) I (join|get access to|sign up for|start using) {app}"
          - "I (don't|do not) have (access to|an account for|permission to use) {app} [yet]"
          - "request [(editor|admin|read)] access (to|for) {app}"
          - "<can_you> (enable|activate) {app} for me"
          - "I (have|need) to use {app} for (my job|a project|my new role)"
  reset_password:
    data:
      - sentences:
          - "I (forgot|lost|don't remember|can't recall) my [{app}] (password|passcode|credentials)"
          - "<can_you> (reset|change|recover) my password [(for|on) {app}]"
          - "<i_want> a (new|temporary) password [for {app}]"
          - "(I'm|I am|I got) locked out [of (my account|{app})]"
          - "my [{app}] password (has expired|doesn't work|is not accepted|was rejected)"
          - "<can_you> unlock my [{app}] account"
          - "how (do|can) I (change|reset|update) my password"
          - "I (can't|cannot) (log|sign) in [to {app}]"
          - "[{app}] password (reset|recovery|help) [please]"
          - "my account (is|has been|got) (locked|disabled|suspended|hacked)"
  report_problem:
    data:
      - sentences:
          - "(my|the) {device} is (broken|not working|damaged|faulty|dead)"
          - "{app} (keeps crashing|is not responding|won't load|is offline|hangs) [again]"
          - "(my|the) {device} (won't|doesn't) (turn on|start|connect|charge|respond)"
          - "I (have|am having|want to report) (a problem|an issue|trouble) with ({app}|my {device})"
          - "(something is wrong|there is a bug) with {app}"
          - "I (get|see|keep getting) an error [message] (in|from) {app}"
          - "({app}|my {device}) (is|has become) [(very|really)] (slow|laggy|unstable)"
          - "(my|the) {device} (stopped working|makes a noise|overheats|keeps disconnecting)"
          - "<can_you> (fix|repair|look at) (my|the) {device}"
          - "I (dropped|cracked|broke) my {device}"
  order_equipment:
    data:
      - sentences:
          - "<i_want> (a|a new|another|an extra) {device}"
          - "<can_you> (order|buy|get) me a [new] {device}"
          - "(order|we need|I need) {quantity} [new] {device}"
          - "<can_you> (send|deliver) a {device} to (my desk|the office|my house)"
          - "how (do|can) I (order|request|purchase) a {device}"
          - "(can|could|may) I (have|borrow|get) a [(better|bigger|wireless)] {device}"
          - "<i_want> to (replace|upgrade) my [old] {device}"
          - "is there a {device} (available|in stock)"
          - "(my colleague|our new employee|the team) needs a {device}"
          - "(equipment|hardware|purchase) request for {quantity} {device}"
  ticket_status:
    data:
      - sentences:
          - "what is the status of (my <case>|<case> {ticket})"
          - "[is there] any (update|progress) on (my <case>|[<case>] {ticket})"
          - "<can_you> (check|look up|track) (my <case>|<case> {ticket})"
          - "(is|was) (my <case>|<case> {ticket}) (resolved|solved|still open|assigned) [yet]"
          - "how long (until|before) my <case> is (finished|handled|processed)"
          - "I (opened|filed|submitted) a <case> (last week|on Monday|days ago) and (heard nothing|had no reply)"
          - "(I'm|I am) (following up on|still waiting on|asking about) (my <case>|<case> {ticket})"
          - "what (happened to|is going on with) (my <case>|[<case>] {ticket})"
          - "(show|list) my [open] (tickets|requests|cases)"
          - "when can I expect (an answer|a reply|a response)"
  talk_to_agent:
    data:
      - sentences:
          - "<i_want> to (talk|speak) (to|with) <person>"
          - "<can_you> (connect|transfer) me to <person>"
          - "(can|could|may) I (talk to|speak with|call|reach) <person>"
          - "(agent|operator|live chat|representative) [please]"
          - "get me <person> [now]"
          - "is (anyone|anybody|<person>) (there|available)"
          - "<can_you> (have|ask) <person> [to] (call|contact) me"
          - "how (do|can) I (contact|phone|reach) (IT|the service desk|<person>)"
          - "you are not (helping|understanding me)[, I need <person>]"
          - "(no more|stop the|enough with the) (bot|robot|automated replies)"

lists:
  app:
    values:
      - Confluence
      - Dropbox
      - Figma
      - GitHub
      - Jira
      - Notion
      - in: "(Outlook|email)"
        out: Outlook
      - Salesforce
      - Slack
      - Tableau
      - Zoom
  device:
    values:
      - {in: "(laptop|computer)[s]", out: laptop}
      - {in: "(monitor|display)[s]", out: monitor}
      - {in: "keyboard[s]", out: keyboard}
      - {in: "(mouse|mice)", out: mouse}
      - {in: "(headset[s]|headphones)", out: headset}
      - {in: "printer[s]", out: printer}
      - {in: "phone[s]", out: phone}
      - {in: "webcam[s]", out: webcam}
      - {in: "charger[s]", out: charger}
      - {in: "dock[ing station]", out: dock}
  quantity:
    range: {from: 2, to: 10}
  ticket:
    range: {from: 1000, to: 9999, words: false}

expansion_rules:
  i_want: "(I need|I want|I would like|I'd like)"
  can_you: "[(please|can you|could you|would you [please])]"
  case: "(ticket|request|case|issue)"
  person: "(a human|an agent|a person|someone|a manager|support staff)"
