STAGES.notice = (screen) => sheet(title(screen.title), el("p", {}, screen.text));
